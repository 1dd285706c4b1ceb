/* trace/events/default_sources.h: CoreLib's own event sources, which are made only once something could hear them:
 * a session, an EventListener, or a program that lists the sources. They are made at most once.
 * A thread does not wait for another that is making them, since listeners are told of sources that come later. */
#pragma once

#include "base/error.h"

/* CoreLib can run from now on. Makes them if a session is waiting. In MODE_MANAGED. */
MAY_GC void default_sources_allow(void);

/* In MODE_MANAGED. */
MAY_GC void default_sources_make(Error *err);

/* For a session that is starting: makes them on a thread of their own. Any thread. */
MAY_GC MUST_USE bool default_sources_request(Error *err);
