/* trace/profile_writers.h: a call tree as files and as a summary. A name stays plain text in each, whatever it holds.
 */
#pragma once

#include "trace/call_tree.h"

#include <stdio.h>

typedef void ProfileWriter(FILE *file, const CallTree *tree);

ProfileWriter write_collapsed_stacks;
ProfileWriter write_speedscope;
ProfileWriter write_flame_graph;

/* The heaviest frames, by their own weight and with their callees. */
ProfileWriter write_summary;
