/* image/identity.h: names for things that mean the same in every process.
 * Threads: any, in either mode. */
#pragma once

#include "types/assembly.h"
#include "types/method.h"

/* Covers what decides the code of every method: the build of claret, CoreLib, the processor's features and the
 * options. An image is used only where this is the same. */
uint64_t image_compatibility(void);

/* Names an assembly's contents. It is a hash of the file, but for one with ReadyToRun code, which is large, is only
 * ever made whole by a compiler, and is stripped when it is published: that is known by its MVID and metadata size. */
uint64_t image_file_fingerprint(const char *path); /* 0 if it is no assembly */
/* As it was when first asked for. 0 for a module that no image can describe: dynamic or collectible. */
uint64_t image_fingerprint(Module *module);

/* For finding a method in an index. 0 if it cannot be in one. */
uint64_t image_method_key(const Method *method);
