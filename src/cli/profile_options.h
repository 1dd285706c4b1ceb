/* cli/profile_options.h: the options that only `claret profile` takes. */
#pragma once

#include "base/text.h"
#include "trace/profile.h"

/* What a request holds before any option. */
ProfileRequest profile_options_default(void);

/* `words` ends in a null. Returns how many it took: 0 if the first is not one of these options, -1 on an error. */
int profile_options_parse(char **words, ProfileRequest *request, Error *err);

void profile_options_describe(Text *help);
