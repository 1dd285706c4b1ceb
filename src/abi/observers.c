#include "abi/observers.h"

Observers observers;
