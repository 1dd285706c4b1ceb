/* host/images.h: which images a run takes code from, and what it leaves in the cache.
 * In order of preference: the application's cache, the image that came with it, and the framework's. */
#pragma once

#include "host/application.h"
#include "types/assembly.h"

/* Call when CoreLib has been loaded, before any code is compiled. Does nothing if saved_code has been set already. */
void host_images_start(const Application *application);

/* Where `claret precompile` puts the application's image. */
const char *host_image_path(Arena *arena, const Application *application);

/* Opens the framework image that was built with claret. False if there is none that suits this process. */
bool host_images_add_framework(void);

/* Whether the file lies in the folder of one of the application's frameworks, or beside its own CoreLib and is named
 * as the framework's are. */
bool host_is_framework_file(const Application *application, const char *path);
