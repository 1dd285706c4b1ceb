/* A host that knows nothing of claret: it embeds .NET through libhostfxr, whose declarations it repeats.
 * usage: foreign_host LIBHOSTFXR RUNTIMECONFIG ASSEMBLY */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { DELEGATE_THAT_LOADS_AN_ASSEMBLY = 5 };

typedef int Initialize(const char *config, const void *parameters, void **context);
typedef int GetDelegate(void *context, int kind, void **function);
typedef int Load(const char *path, const char *type, const char *method, const char *delegate, void *reserved,
                 void **function);
typedef int Component(void *arguments, int size);

int main(int argc, char **argv)
{
    void *library = argc == 4 ? dlopen(argv[1], RTLD_NOW) : NULL;
    void *context = NULL;
    void *load = NULL;
    void *component = NULL;
    if (!library || ((Initialize *)dlsym(library, "hostfxr_initialize_for_runtime_config"))(argv[2], NULL, &context) ||
        ((GetDelegate *)dlsym(library, "hostfxr_get_runtime_delegate"))(context, DELEGATE_THAT_LOADS_AN_ASSEMBLY,
                                                                        &load) ||
        ((Load *)load)(argv[3], "Program, embedded", "Component", NULL, NULL, &component))
        return EXIT_FAILURE;
    int value = 38;
    printf("%d\n", ((Component *)component)(&value, sizeof value));
    return EXIT_SUCCESS;
}
