/* host/components.h: the dependencies of plugins, for AssemblyDependencyResolver. CoreLib imports the functions that
 * find them from the stock host's library; these stand in, and that library is never opened. Threads: any. */
#pragma once

#include "host/application.h"

/* Call it before managed code runs. Plugins share the probing folders of `application`, which must stay valid. */
void components_start(const Application *application);
