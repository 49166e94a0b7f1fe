/* The arguments of sudo, su and doas as /proc gives them: each ends in a NUL. */
#ifndef FACEIN_FORMATS_COMMAND_LINE_H
#define FACEIN_FORMATS_COMMAND_LINE_H

#include "common/proof/command.h"

struct fi_sudo_options {
    bool standard_input;
    bool prompt;
    bool askpass;
    bool never_asks;
    bool group;
    struct fi_span user; /* empty if none is named */
    bool doubtful;       /* where the options end depends on which sudo reads them */
    bool complete;       /* a word that is no option was reached */
};

struct fi_sudo_options fi_sudo_options_in(struct fi_span arguments);

/* Whom the command asks to run as, or nothing if that is in doubt. The user is the one asking. */
struct fi_span fi_command_target(const struct fi_command *command, const char *user);

/* Appends the arguments, quoted so that a shell would split them alike. False if they were cut. */
bool fi_append_arguments(char *line, size_t size, struct fi_span arguments);

#endif
