/* host/instruments.h: --check and --profile, which reach a whole tree of processes through CLARET_OPTIONS. */
#pragma once

#include "host/application.h"

/* Starts those that the options ask for, before the runtime starts. */
MUST_USE bool instruments_start(const Application *application, Error *err);
