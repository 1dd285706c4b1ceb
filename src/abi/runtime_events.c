#include "abi/runtime_events.h"

RuntimeEvents runtime_events;
