#include "trace/events/providers.h"

#include "base/text.h"
#include "os/sync.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct Subscriber {
    uint64_t session_id;
    const Subscriptions *subscriptions; /* null in a free slot */
} Subscriber;

/* A callback that is prepared under the lock, and made after it. */
typedef struct Notice {
    Provider *provider;
    uint64_t session_id;
    bool is_enabled;
    uint8_t level;
    uint64_t keywords;
    FilterData filter;
} Notice;

typedef VECTOR(Notice) Notices;

static Mutex lock;
static Condition call_ended;
static Provider *providers;
static Subscriber subscribers[MOST_SESSIONS];
static _Thread_local bool is_calling_back;

const Subscription *subscriptions_find(const Subscriptions *subscriptions, const char *provider)
{
    const Subscription *found = NULL;
    VECTOR_EACH(subscription, subscriptions) {
        if (strcasecmp(subscription->provider, provider) == 0)
            return subscription;
        if (strcmp(subscription->provider, "*") == 0)
            found = subscription;
    }
    return found;
}

static const Subscription *subscription_in(unsigned slot, const Provider *provider)
{
    const Subscriptions *subscriptions = subscribers[slot].subscriptions;
    return subscriptions ? subscriptions_find(subscriptions, provider->name) : NULL;
}

static uint32_t highest_level(const Subscription *subscription)
{
    return subscription->level ? MIN(subscription->level, LEVEL_VERBOSE) : LEVEL_VERBOSE;
}

static bool admits(const Subscription *subscription, const Event *event)
{
    bool is_listed = false;
    VECTOR_EACH(id, &subscription->listed_ids)
        is_listed |= *id == event->id;
    return is_listed == subscription->wants_only_listed && event->level <= highest_level(subscription) &&
           (event->keywords == 0 || (event->keywords & subscription->keywords));
}

static void choose_sessions(Event *event)
{
    uint64_t sessions = 0;
    for (unsigned slot = 0; slot < MOST_SESSIONS; slot++) {
        const Subscription *subscription = subscription_in(slot, event->provider);
        if (subscription && admits(subscription, event))
            sessions |= (uint64_t)1 << slot;
    }
    event->sessions = sessions;
}

/* Quotes protect the separators between them. */
static FilterData split_arguments(Arena *arena, const char *arguments)
{
    Text pairs = {.arena = arena};
    bool is_quoted = false;
    for (const char *next = arguments; *next; next++) {
        if (*next == '"')
            is_quoted = !is_quoted;
        else if (!is_quoted && (*next == '=' || *next == ';'))
            text_add_char(&pairs, '\0');
        else
            text_add_char(&pairs, *next);
    }
    return (FilterData){.pairs = text_string(&pairs), .size = (uint32_t)pairs.length + 1};
}

static void prepare_notice(Arena *arena, Notices *notices, Provider *provider, uint64_t session_id,
                           const char *arguments)
{
    if (!provider->callback)
        return;
    Notice notice = {.provider = provider, .session_id = session_id};
    for (unsigned slot = 0; slot < MOST_SESSIONS; slot++) {
        const Subscription *subscription = subscription_in(slot, provider);
        if (subscription) {
            notice.is_enabled = true;
            notice.level = (uint8_t)MAX(notice.level, highest_level(subscription));
            notice.keywords |= subscription->keywords;
        }
    }
    if (arguments && *arguments)
        notice.filter = split_arguments(arena, arguments);
    provider->pending_calls++;
    VECTOR_PUSH(arena, notices, notice);
}

/* Events may still wait in a queue, and name their provider. */
static void free_if_unused(Provider *provider)
{
    if (provider->is_deleted && provider->pending_calls == 0 && !provider->events)
        free(provider);
}

/* Needs the lock, and lets go of it for each call. */
static void deliver(const Notices *notices)
{
    bool was_calling_back = is_calling_back;
    is_calling_back = true;
    VECTOR_EACH(notice, notices) {
        Provider *provider = notice->provider;
        if (!provider->is_deleted) {
            mutex_unlock(&lock);
            provider->callback(&notice->session_id, notice->is_enabled, notice->level, notice->keywords, 0,
                               notice->filter.size ? &notice->filter : NULL, provider->context);
            mutex_lock(&lock);
        }
        provider->pending_calls--;
        free_if_unused(provider);
        condition_broadcast(&call_ended);
    }
    is_calling_back = was_calling_back;
}

Provider *provider_create(const char *name, ProviderCallback callback, void *context)
{
    size_t name_size = strlen(name) + 1;
    Provider *provider = malloc(sizeof *provider + name_size);
    if (!provider)
        return NULL;
    *provider = (Provider){.name = memcpy(provider + 1, name, name_size), .callback = callback, .context = context};
    Arena scratch = arena_open();
    Notices notices = {0};
    mutex_lock(&lock);
    provider->next = providers;
    providers = provider;
    for (unsigned slot = 0; slot < MOST_SESSIONS; slot++) {
        const Subscription *subscription = subscription_in(slot, provider);
        if (subscription)
            prepare_notice(&scratch, &notices, provider, subscribers[slot].session_id, subscription->arguments);
    }
    deliver(&notices);
    mutex_unlock(&lock);
    arena_close(&scratch);
    return provider;
}

void provider_delete(Provider *provider)
{
    mutex_lock(&lock);
    Provider **link = &providers;
    while (*link != provider)
        link = &(*link)->next;
    *link = provider->next;
    for (Event *event = provider->events; event; event = event->next)
        event->sessions = 0;
    while (provider->pending_calls > 0 && !is_calling_back) /* a callback would wait for itself */
        condition_wait(&call_ended, &lock);
    provider->is_deleted = true;
    free_if_unused(provider);
    mutex_unlock(&lock);
}

void provider_add_event(Event *event)
{
    mutex_lock(&lock);
    event->next = event->provider->events;
    event->provider->events = event;
    choose_sessions(event);
    mutex_unlock(&lock);
}

static void replace_subscriber(unsigned slot, Subscriber subscriber, bool calls_back)
{
    Arena scratch = arena_open();
    Notices notices = {0};
    mutex_lock(&lock);
    const Subscriptions *changed =
        subscriber.subscriptions ? subscriber.subscriptions : subscribers[slot].subscriptions;
    subscribers[slot] = subscriber;
    for (Provider *provider = providers; provider; provider = provider->next) {
        const Subscription *subscription = subscriptions_find(changed, provider->name);
        if (!subscription)
            continue;
        for (Event *event = provider->events; event; event = event->next)
            choose_sessions(event);
        if (calls_back)
            prepare_notice(&scratch, &notices, provider, subscriber.session_id, subscription->arguments);
    }
    deliver(&notices);
    mutex_unlock(&lock);
    arena_close(&scratch);
}

void providers_subscribe(unsigned slot, uint64_t session_id, const Subscriptions *subscriptions)
{
    replace_subscriber(slot, (Subscriber){session_id, subscriptions}, true);
}

void providers_unsubscribe(unsigned slot, bool calls_back)
{
    replace_subscriber(slot, (Subscriber){0}, calls_back);
}
