/* host/publish/selection.h: which assemblies a published application gets.
 * It gets all of its own, and of the frameworks' those that hold a type which a chosen assembly refers to or names in
 * a string. Forwarders are followed type by type, so a facade does not bring all that it forwards to. Assemblies are
 * chosen whole: nothing is judged by whether code is reachable, so reflection finds every member. */
#pragma once

#include "base/map.h"
#include "host/publish/publish.h"
#include "metadata/metadata.h"
#include "metadata/pe.h"

typedef enum Need {
    NEED_NONE,
    NEED_POSSIBLE, /* by name, or by a plugin */
    NEED_LIKELY,   /* through references to types, from the application's own */
} Need;

typedef struct Candidate {
    const char *path;
    const char *name;
    PeImage image;
    Metadata md;
    bool is_framework;
    bool is_in_image;
    Need need;
    Map forwarders; /* by the hash of a type's full name, the Candidate that it has moved to */
    bool has_forwarders;
} Candidate;

typedef VECTOR(Candidate *) Candidates;

typedef struct Selection {
    Arena *arena;
    Strings runtime_files; /* of a self-contained application, the names of those that came with its frameworks */
    Candidates all;
    Candidates chosen;
    Map by_name;
} Selection;

/* The files stay mapped for good. */
MUST_USE bool selection_make(Selection *selection, const Application *application, const PublishRequest *request,
                             Error *err);

/* Whether the file belongs to a framework rather than to the application. */
bool selection_is_framework_file(const Selection *selection, const Application *application, const char *path);
