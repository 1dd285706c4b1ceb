/* metadata/pe_strip.h: a copy of an assembly without its ReadyToRun code.
 * Guarantees: metadata, method bodies, field data, resources and debug records keep their bytes and their RVAs, and
 * the ReadyToRun header stays, so the copy reads as the original does. The stock runtime cannot load it. */
#pragma once

#include "base/arena.h"
#include "metadata/metadata.h"
#include "metadata/pe.h"

/* Gives the file itself if it has no such code. */
Bytes pe_strip(Arena *arena, const PeImage *image, const Metadata *md);
