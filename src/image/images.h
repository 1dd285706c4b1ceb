/* image/images.h: the images that this process takes code from.
 * Threads: images are added before any code is compiled; after that, any. */
#pragma once

#include "image/image.h"

/* Of two with code of the same grade, the earlier is preferred. Fails with the reason if it cannot be used.
 * CoreLib must have been loaded. */
Image *images_add(Bytes bytes, Error *err);
/* The same for a file, which must belong to this user, to root or to `owner`, and be writable by no one else. */
Image *images_add_file(const char *path, uint32_t owner, Error *err);

/* SavedCodeCallbacks.link. */
MAY_GC LinkedCode images_link(Method *method, GradeSet grades);

/* Whether an image seems to have code for the method, right for this process or not. */
bool images_mention(const Method *method);
