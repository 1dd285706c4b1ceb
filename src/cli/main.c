/* cli/main.c: the command line. Options stand before or after the command's word, and what follows an application that
 * is to be run belongs to it. */
#include "base/options.h"
#include "cli/command.h"
#include "cli/help.h"
#include "cli/published_main.h"
#include "host/launch.h"
#include "host/publish/published.h"

#include <stdlib.h>
#include <string.h>

static Arena storage;

static const CommandOption *find_option(const Command *command, const char *word)
{
    size_t length = word[1] == '-' ? strcspn(word, "=") : strlen(word);
    for (const CommandOption *option = command->options; option && option->name; option++) {
        if (strlen(option->name) == length && memcmp(option->name, word, length) == 0)
            return option;
    }
    return NULL;
}

static const Command *find_owner(const char *word)
{
    const Command *const *command = commands;
    while (*command && !find_option(*command, word))
        command++;
    return *command;
}

static bool takes_next_word(const char *word)
{
    const Command *owner = find_owner(word);
    return owner ? word[1] != '-' && find_option(owner, word)->placeholder : launch_find_option(word) != NULL;
}

/* Only the first word that belongs to no option can name a command. `position` receives that word's place. */
static const Command *find_command(char **words, char ***position)
{
    while (*words && **words == '-')
        words += takes_next_word(*words) && words[1] ? 2 : 1;
    for (const Command *const *command = commands; *words && *command; command++) {
        if ((*command)->name && strcmp((*command)->name, *words) == 0) {
            *position = words;
            return *command;
        }
    }
    return &run_command;
}

static bool add_value(const char *name, Strings *values, const char *value, Error *err)
{
    if (!value)
        return error_set(err, ERR_ARGUMENT, "%s needs a value", name);
    VECTOR_PUSH(&storage, values, value);
    return true;
}

static bool apply_own_option(const CommandOption *option, char **words, Error *err)
{
    const char *equals = strchr(words[0], '=');
    if (!option->placeholder && equals)
        return error_set(err, ERR_ARGUMENT, "%s takes no value", option->name);
    if (!option->placeholder)
        return add_value(option->name, option->values, option->name, err);
    if (option->name[1] != '-')
        return add_value(option->name, option->values, words[1], err);
    return add_value(option->name, option->values, equals && equals[1] ? equals + 1 : NULL, err);
}

static bool apply_option(const Command *command, char **words, Invocation *invocation, Error *err)
{
    const CommandOption *own = find_option(command, words[0]);
    if (own)
        return apply_own_option(own, words, err);
    Strings *values = launch_find_option(words[0]);
    if (values)
        return add_value(words[0], values, words[1], err);
    const Command *owner = find_owner(words[0]);
    if (owner)
        return error_set(err, ERR_ARGUMENT, "%s is an option of 'claret %s'", words[0], owner->name);
    VECTOR_PUSH(&storage, &invocation->runtime_options, words[0]);
    return options_parse(&options, words[0], err);
}

static void answer_question(const char *word)
{
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
        help_print(stdout);
    else if (strcmp(word, "--version") == 0)
        puts("claret " CLARET_VERSION);
    else
        return;
    exit(EXIT_SUCCESS);
}

static int count_words(char **words)
{
    int count = 0;
    while (words[count])
        count++;
    return count;
}

static bool add_build_operand(const Command *command, char *word, Invocation *invocation, Error *err)
{
    if (invocation->operands[0])
        return error_set(err, ERR_ARGUMENT, "%s takes one application; arguments such as '%s' go after '--'",
                         command->name, word);
    invocation->operands[0] = word;
    return true;
}

static bool parse(const Command *command, char **words, char **position, Invocation *invocation, Error *err)
{
    for (; *words; words++) {
        answer_question(*words);
        if (words == position)
            continue;
        if (command->form == OPERANDS_BUILD && strcmp(*words, "--") == 0) {
            invocation->training = words + 1;
            invocation->training_count = count_words(words + 1);
            return true;
        }
        if (**words == '-') {
            if (!apply_option(command, words, invocation, err))
                return false;
            words += takes_next_word(*words);
        } else if (command->form != OPERANDS_BUILD) {
            invocation->operands = words;
            return true;
        } else if (!add_build_operand(command, *words, invocation, err)) {
            return false;
        }
    }
    return true;
}

int main(int argc, char **argv)
{
    char **words = argv + (argc > 0);
    if (published_is_running())
        return published_main(words, count_words(words));
    char **position = NULL;
    const Command *command = find_command(words, &position);
    Invocation invocation = {.arena = &storage, .operands = ARENA_ARRAY(&storage, char *, 2)};
    Error err;
    if (!options_read_environment(&options, &err) || !parse(command, words, position, &invocation, &err))
        return command_misuse("%s", err.message);
    invocation.operand_count = count_words(invocation.operands);
    if (invocation.operand_count > 0 || command->form == OPERANDS_FREE)
        return command->run(&invocation);
    if (command->name)
        return command_misuse("too few arguments: claret %s %s", command->name, command->usage);
    help_print(stderr);
    return EXIT_USAGE;
}
