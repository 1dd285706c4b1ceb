/* embed/contract.h: what a host written for CoreCLR hands over at the start: properties, some of which are the
 * addresses of its callbacks. */
#pragma once

#include "host/application.h"

typedef struct HostOffer {
    const char *program; /* the host's executable, or null */
    int property_count;
    const char **names;
    const char **values;
} HostOffer;

/* Copies the properties, describes the application as far as they tell, and connects the callbacks. */
MUST_USE bool contract_accept(Arena *arena, const HostOffer *offer, Application *application, Error *err);
