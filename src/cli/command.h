/* cli/command.h: what a command declares about itself. Parsing and --help work from these declarations alone, and the
 * manual page and the shell's completion from --help. */
#pragma once

#include "host/application.h"

enum { EXIT_USAGE = 2 };

/* "-o" takes the next word as its value; "--name" takes what follows "=". */
typedef struct CommandOption {
    const char *name;
    const char *placeholder; /* null if it takes no value */
    const char *help;
    Strings *values; /* receives a value, or the name if it takes none, each time that it is given */
} CommandOption;

/* The command line without its options, which have been applied. */
typedef struct Invocation {
    Arena *arena;    /* lives as long as the process */
    char **operands; /* a null follows the last */
    int operand_count;
    char **training; /* what follows "--" for a command that builds, with a null after it; null without "--" */
    int training_count;
    Strings runtime_options; /* the words that went to options_parse */
} Invocation;

typedef enum OperandForm {
    OPERANDS_FREE,  /* any number; the first one ends the options */
    OPERANDS_RUN,   /* the same, but at least one */
    OPERANDS_BUILD, /* exactly one; options may follow it, and then "--" and the arguments of a training run */
} OperandForm;

typedef struct Command {
    const char *name; /* null for the command that has no word */
    const char *usage;
    const char *summary;
    OperandForm form;
    const CommandOption *options; /* null, or ended by one without a name */
    /* Returns the exit code. */
    int (*run)(const Invocation *invocation);
} Command;

#define COMMAND(name) extern const Command name##_command;
#include "cli/commands.def"
#undef COMMAND

/* All of them, ended by a null. */
extern const Command *const commands[];

/* The last value that an option was given, or null. */
const char *command_value(const Strings *values);

/* Prints the message and a pointer to --help. Returns EXIT_USAGE. */
int command_misuse(const char *format, ...) PRINTF_LIKE(1);

/* Runs the application that the operands name, and ends the process with its exit code. `prepare`, which may be null,
 * is called just before the runtime starts. Returns only after saying why it could not start. */
int command_run_application(const Invocation *invocation, bool (*prepare)(const Application *, Error *));
