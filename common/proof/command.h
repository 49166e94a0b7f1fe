/* What a long challenge says of the command that it approves; see facein-protocol(7). */
#ifndef FACEIN_PROOF_COMMAND_H
#define FACEIN_PROOF_COMMAND_H

#include "common/base/text.h"
#include "common/base/wire.h"

#define FI_LONG_CHALLENGE_MAX 3055

enum fi_input {
    FI_INPUT_NONE,
    FI_INPUT_TERMINAL,
    FI_INPUT_PIPE,
    FI_INPUT_FILE,
};

struct fi_command {
    char from[UINT8_MAX + 1]; /* a terminal or a remote address; "" if neither */
    enum fi_input input;
    char directory[FI_LONG_CHALLENGE_MAX]; /* "" if it has been removed, or there is no command */
    char program[UINT8_MAX + 1];
    char arguments[FI_LONG_CHALLENGE_MAX]; /* those after the program; each ends in a NUL */
    size_t arguments_length;
};

const char *fi_input_name(enum fi_input input);
struct fi_span fi_command_arguments(const struct fi_command *command);
void fi_command_write(struct fi_writer *writer, const struct fi_command *command);
void fi_command_read(struct fi_reader *reader, struct fi_command *command);

#endif
