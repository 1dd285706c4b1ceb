/* cli/info.h: the command `claret info`. */
#pragma once

/* Prints the frameworks, processor features and limits that a run would use. Returns the exit code. */
int info_command(void);
