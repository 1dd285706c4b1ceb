#include "embed/offers.h"

#include "base/map.h"
#include "os/sync.h"

#include <string.h>

typedef struct Offer {
    const char *library;
    const char *name;
    const void *function;
} Offer;

static Mutex lock; /* for writers */
static Arena storage;
static Map offers;

static bool is_same_import(const void *value, const void *key)
{
    const Offer *offer = value;
    const Offer *wanted = key;
    return strcmp(offer->name, wanted->name) == 0 && strcmp(offer->library, wanted->library) == 0;
}

const void *offers_find(const char *library, const char *name)
{
    const Offer *offer = map_find(&offers, hash_string(name), is_same_import, &(Offer){library, name, NULL});
    return offer ? offer->function : NULL;
}

bool offers_add(const char *library, const char *name, const void *function, Error *err)
{
    mutex_lock(&lock);
    bool is_new = !offers_find(library, name);
    if (is_new) {
        Offer *offer = ARENA_NEW(&storage, Offer);
        *offer = (Offer){arena_string(&storage, library), arena_string(&storage, name), function};
        map_add(&storage, &offers, hash_string(name), offer);
    }
    mutex_unlock(&lock);
    return is_new || error_set(err, ERR_ARGUMENT, "'%s' of '%s' has been offered already", name, library);
}
