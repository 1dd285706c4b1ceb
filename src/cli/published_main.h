/* cli/published_main.h: how a published executable starts. Its whole command line belongs to the application. */
#pragma once

/* Ends the process with the application's exit code. Returns one only after saying why it could not start. */
int published_main(char **arguments, int argument_count);
