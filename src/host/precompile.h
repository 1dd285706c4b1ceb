/* host/precompile.h: makes the image of an application, in a child process.
 * The child starts the runtime, runs the application if it is to be trained, and compiles what is reachable. */
#pragma once

#include "host/application.h"

typedef enum ImageRole {
    IMAGE_BESIDE,     /* used with the framework's image */
    IMAGE_STANDALONE, /* for a published executable, which has no other */
    IMAGE_FRAMEWORK,  /* of the framework's code that the training runs, for any program */
} ImageRole;

typedef struct PrecompileRequest {
    ImageRole role;
    char **training; /* the arguments of a training run, or null for none */
    int training_count;
} PrecompileRequest;

typedef struct PrecompileResult {
    Bytes image; /* lasts as long as the process */
    uint32_t method_count;
} PrecompileResult;

/* Call before this process has started the runtime or any thread. Shows progress if stderr is a terminal. */
MUST_USE bool precompile(const Application *application, const PrecompileRequest *request, PrecompileResult *result,
                         Error *err);
