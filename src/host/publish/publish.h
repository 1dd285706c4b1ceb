/* host/publish/publish.h: writing an application and all that it needs as one executable.
 * What a run is likely to need is stored as it is, to be mapped; the rest is deflated. The same inputs give the same
 * bytes. */
#pragma once

#include "host/application.h"

typedef struct PublishRequest {
    const char *output;
    Strings options;  /* of the runtime, for every run */
    Strings patterns; /* the names of further framework assemblies to keep */
    Strings plugins;  /* assemblies that are not packed, but whose needs are */
    Bytes image;      /* may be empty */
} PublishRequest;

typedef struct PublishTotals {
    size_t size;
    uint32_t assembly_count;
} PublishTotals;

MUST_USE bool publish(Arena *arena, const Application *application, const PublishRequest *request,
                      PublishTotals *totals, Error *err);
