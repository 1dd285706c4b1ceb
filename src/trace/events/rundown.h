/* trace/events/rundown.h: the events by which a reader turns addresses into names. */
#pragma once

#include "trace/events/session.h"
#include "types/assembly.h"

/* For the sessions that want to hear of each as it comes. In either mode. */
void rundown_announce_compilation(const Method *method);
void rundown_announce_code(const Code *code);
void rundown_announce_assembly(const Assembly *assembly);

/* Describes every assembly and all code, inlined methods too. In MODE_NATIVE; it stops the world. */
void rundown_write(Session *session);
