/* trace/port/commands.h: what a client of the diagnostics port can ask for.
 * Threads: any, in MODE_NATIVE or not attached. */
#pragma once

#include "trace/events/session.h"
#include "trace/port/message.h"

/* Receives one request and serves it. Takes the connection over. */
void commands_serve(int connection);

/* The steps of that, for a request that has been received. */
void commands_dispatch(Request *request);
bool commands_starts_tracing(const Request *request);
/* For a request that does. Returns the refusal, or 0. */
uint32_t commands_read_settings(Request *request, SessionSettings *settings);

/* The GUID_SIZE random bytes that tell this process from another with its id. */
const uint8_t *commands_cookie(void);
/* Returns once a client has sent the command to resume. */
void commands_wait_for_resume(void);
