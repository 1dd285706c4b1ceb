/* cli/help.h: the text of --help. The manual page and the shell's completion read it, so its layout is kept: a section
 * begins at the margin, and at least two spaces stand between a command or an option and what it does. */
#pragma once

#include <stdio.h>

void help_print(FILE *stream);
