#include "host/source_compiler.h"

#include "base/text.h"
#include "host/install.h"
#include "os/own_files.h"
#include "os/writing.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct ProjectKind {
    const char *sdk;
    const char *framework;
    const char *generators; /* a pattern for those in its pack that the SDK turns on */
    const char *usings;     /* namespaces, each followed by a space */
} ProjectKind;

/* Each includes those before it. */
static const ProjectKind kinds[] = {
    {"Microsoft.NET.Sdk", BASE_FRAMEWORK, "*.dll",
     "System System.Collections.Generic System.IO System.Linq System.Net.Http System.Threading "
     "System.Threading.Tasks "},
    {"Microsoft.NET.Sdk.Web", "Microsoft.AspNetCore.App", "Microsoft.Extensions.Logging.*.dll",
     "System.Net.Http.Json Microsoft.AspNetCore.Builder Microsoft.AspNetCore.Hosting Microsoft.AspNetCore.Http "
     "Microsoft.AspNetCore.Routing Microsoft.Extensions.Configuration Microsoft.Extensions.DependencyInjection "
     "Microsoft.Extensions.Hosting Microsoft.Extensions.Logging "},
};

static const char *const fixed_arguments[] = {
    "-nologo",
    "-noconfig",
    "-nostdlib",
    "-deterministic",
    "-optimize",
    "-debug:portable",
    "-unsafe",
    "-nullable:enable",
    "-features:FileBasedProgram",
    "-nowarn:1701,1702",
    ("-define:TRACE;RELEASE;NET;NETCOREAPP;NET10_0;NET10_0_OR_GREATER;NET9_0_OR_GREATER;NET8_0_OR_GREATER;"
     "NET7_0_OR_GREATER;NET6_0_OR_GREATER;NET5_0_OR_GREATER"),
};

/* What `#:property` may set. The value follows the compiler's argument; without one, it changes nothing here. */
static const struct {
    const char *name;
    const char *argument;
} properties[] = {
    {"AllowUnsafeBlocks", NULL}, {"PublishAot", NULL},   {"LangVersion", "-langversion:"},
    {"Nullable", "-nullable:"},  {"NoWarn", "-nowarn:"},
};

typedef struct Compilation {
    Arena *arena;
    const char *install;
    const ProjectKind *kind;
    Strings arguments;
} Compilation;

static void add_argument(Compilation *compilation, const char *prefix, const char *value)
{
    VECTOR_PUSH(compilation->arena, &compilation->arguments, arena_format(compilation->arena, "%s%s", prefix, value));
}

static void add_path(Compilation *compilation, const char *prefix, const char *path)
{
    add_argument(compilation, prefix, arena_format(compilation->arena, "\"%s\"", path));
}

static bool apply_directive(Compilation *compilation, const char *line)
{
    Arena *arena = compilation->arena;
    for (const ProjectKind *kind = kinds; kind != kinds + COUNT_OF(kinds); kind++) {
        if (strcasecmp(line, arena_format(arena, "#:sdk %s", kind->sdk)) == 0) {
            compilation->kind = kind;
            return true;
        }
    }
    for (size_t index = 0; index < COUNT_OF(properties); index++) {
        const char *start = arena_format(arena, "#:property %s=", properties[index].name);
        if (strncasecmp(line, start, strlen(start)) != 0)
            continue;
        if (properties[index].argument)
            add_argument(compilation, properties[index].argument, line + strlen(start));
        return true;
    }
    return false;
}

/* They stand before the first token, among comments and other lines that start with '#'. */
static bool apply_directives(Compilation *compilation, char *text, Error *err)
{
    if (text_starts_with(text, "\xEF\xBB\xBF"))
        text += strlen("\xEF\xBB\xBF");
    while (text) {
        text += strspn(text, " \t\r\n");
        if (text_starts_with(text, "/*") && strstr(text + 2, "*/")) {
            text = strstr(text + 2, "*/") + 2;
            continue;
        }
        char *line = strsep(&text, "\r\n");
        if (*line != '#' && !text_starts_with(line, "//"))
            break;
        for (size_t length = strlen(line); line[length - 1] == ' '; length--)
            line[length - 1] = '\0';
        if (text_starts_with(line, "#:") && !apply_directive(compilation, line))
            return error_set(err, ERR_NOT_SUPPORTED,
                             "its line '%s' needs MSBuild\n"
                             "  to fix:       run 'dotnet build -o FOLDER' on it, and give claret the .dll in FOLDER",
                             line);
    }
    return true;
}

/* `inside`, under the highest supported version in `folder` of the install. */
static const char *find_in_sdk(const Compilation *compilation, const char *folder, const char *inside, Error *err)
{
    Arena *arena = compilation->arena;
    Strings names = folder_list(arena, path_join(arena, compilation->install, folder));
    FrameworkVersion best = {0};
    const char *found = NULL;
    VECTOR_EACH(name, &names) {
        const char *path = arena_format(arena, "%s/%s/%s/%s", compilation->install, folder, *name, inside);
        FrameworkVersion version;
        if (framework_version_parse(*name, &version) && version.major == SUPPORTED_MAJOR_VERSION &&
            access(path, F_OK) == 0 && framework_version_compare(&version, &best) > 0) {
            best = version;
            found = path;
        }
    }
    if (!found)
        error_set(err, ERR_FILE_NOT_FOUND,
                  "compiling it needs the .NET %d SDK, which was not found\n"
                  "  looked in:    %s/%s\n"
                  "  to fix:       install the SDK, or set DOTNET_ROOT to a folder that has it",
                  SUPPORTED_MAJOR_VERSION, compilation->install, folder);
    return found;
}

static void add_assemblies(Compilation *compilation, const char *prefix, const char *folder, const char *pattern)
{
    Strings names = folder_list(compilation->arena, folder);
    VECTOR_EACH(name, &names) {
        if (text_matches(pattern, *name))
            add_path(compilation, prefix, path_join(compilation->arena, folder, *name));
    }
}

/* Source generators take long to start, and can only add to what is declared partial. */
static bool add_frameworks(Compilation *compilation, bool has_partial, Error *err)
{
    Arena *arena = compilation->arena;
    for (const ProjectKind *kind = kinds; kind <= compilation->kind; kind++) {
        const char *pack = find_in_sdk(compilation, arena_format(arena, "packs/%s.Ref", kind->framework), "", err);
        if (!pack)
            return false;
        add_assemblies(compilation, "-reference:", arena_format(arena, "%sref/net%d.0", pack, SUPPORTED_MAJOR_VERSION),
                       "*.dll");
        if (has_partial)
            add_assemblies(compilation, "-analyzer:", path_join(arena, pack, "analyzers/dotnet/cs"), kind->generators);
    }
    return true;
}

static bool write_text(const char *path, const char *text, Error *err)
{
    return file_write(path, (Bytes){(const uint8_t *)text, strlen(text)}, S_IRUSR | S_IWUSR, err);
}

static bool add_usings(Compilation *compilation, const char *path, Error *err)
{
    Text text = {.arena = compilation->arena};
    for (const ProjectKind *kind = kinds; kind <= compilation->kind; kind++) {
        for (const char *name = kind->usings; *name; name = strchr(name, ' ') + 1)
            text_format(&text, "global using %.*s;\n", (int)strcspn(name, " "), name);
    }
    add_path(compilation, "", path);
    return write_text(path, text_string(&text), err);
}

static bool write_configuration(const Compilation *compilation, const char *path, Error *err)
{
    return write_text(
        path,
        arena_format(compilation->arena,
                     "{\"runtimeOptions\": {\"framework\": {\"name\": \"%s\", \"version\": \"%d.0.0\"}}}\n",
                     compilation->kind->framework, SUPPORTED_MAJOR_VERSION),
        err);
}

/* Options and runtime settings in the environment are meant for the program, not for its compiler. */
static Strings compiler_environment(Arena *arena)
{
    Strings kept = {0};
    for (char **variable = environ; *variable; variable++) {
        bool is_setting = text_starts_with(*variable, "CLARET_OPTIONS=") || text_starts_with(*variable, "COMPlus_") ||
                          text_starts_with(*variable, "DOTNET_");
        if (!is_setting || text_starts_with(*variable, "DOTNET_ROOT") ||
            text_starts_with(*variable, "DOTNET_SYSTEM_GLOBALIZATION_"))
            VECTOR_PUSH(arena, &kept, *variable);
    }
    VECTOR_PUSH(arena, &kept, NULL);
    return kept;
}

static bool run_compiler(Compilation *compilation, Error *err)
{
    VECTOR_PUSH(compilation->arena, &compilation->arguments, NULL);
    const char **words = compilation->arguments.items;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    pid_t child;
    int cause = posix_spawn(&child, words[0], &actions, NULL, (char **)words,
                            (char **)compiler_environment(compilation->arena).items);
    posix_spawn_file_actions_destroy(&actions);
    int status = 0;
    if (cause == 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        cause = errno;
    if (cause != 0)
        return error_set(err, ERR_FILE_LOAD, "cannot run the C# compiler: %s", strerror(cause));
    if (WIFSIGNALED(status))
        return error_set(err, ERR_FILE_LOAD, "the C# compiler was ended by signal %d", WTERMSIG(status));
    return WEXITSTATUS(status) == 0 || error_set(err, ERR_FILE_LOAD, "it does not compile");
}

bool source_compile(Arena *arena, const char *path, Bytes source, const char *assembly, Error *err)
{
    Compilation compilation = {.arena = arena, .install = install_find(arena, err), .kind = kinds};
    const char *compiler = compilation.install ? find_in_sdk(&compilation, "sdk", "Roslyn/bincore/csc.dll", err) : NULL;
    if (!compiler)
        return false;
    const char *claret = own_binary(arena);
    add_argument(&compilation, "", claret ? claret : "claret");
    add_argument(&compilation, "", compiler);
    for (size_t index = 0; index < COUNT_OF(fixed_arguments); index++)
        add_argument(&compilation, "", fixed_arguments[index]);
    add_path(&compilation, "-out:", assembly);
    add_path(&compilation, "", path);
    char *text = arena_substring(arena, source.size ? (const char *)source.data : "", source.size);
    bool has_partial = strstr(text, "partial") != NULL;
    const char *stem = path_without_extension(arena, assembly);
    return apply_directives(&compilation, text, err) && add_frameworks(&compilation, has_partial, err) &&
           add_usings(&compilation, arena_format(arena, "%s.usings.cs", stem), err) &&
           write_configuration(&compilation, arena_format(arena, "%s.runtimeconfig.json", stem), err) &&
           run_compiler(&compilation, err);
}
