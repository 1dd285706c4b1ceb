/* claret.h: running .NET code inside a C or C++ program. Link with -lclaret. */
#ifndef CLARET_H
#define CLARET_H

#ifdef __cplusplus
extern "C" {
#endif

#define CLARET_API __attribute__((visibility("default")))

/* The library's version, such as "1.2.3". */
CLARET_API const char *claret_version(void);

#ifdef __cplusplus
}
#endif

#endif
