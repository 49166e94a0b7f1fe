#include "common/proof/command.h"

#include <string.h>

static const char *const input_names[] = {
    [FI_INPUT_NONE] = "none",
    [FI_INPUT_TERMINAL] = "terminal",
    [FI_INPUT_PIPE] = "pipe",
    [FI_INPUT_FILE] = "file",
};

const char *fi_input_name(enum fi_input input)
{
    return input_names[input];
}

struct fi_span fi_command_arguments(const struct fi_command *command)
{
    return (struct fi_span){command->arguments, command->arguments_length};
}

void fi_command_write(struct fi_writer *writer, const struct fi_command *command)
{
    fi_write_text(writer, FI_PREFIX_8, command->from);
    fi_write_text(writer, FI_PREFIX_8, fi_input_name(command->input));
    fi_write_text(writer, FI_PREFIX_32, command->directory);
    fi_write_text(writer, FI_PREFIX_8, command->program);
    fi_write_field(writer, FI_PREFIX_32, command->arguments, command->arguments_length);
}

static enum fi_input read_input(struct fi_reader *reader)
{
    const struct fi_bytes name = fi_read_field(reader, FI_PREFIX_8);

    for (size_t i = 0; i < FI_COUNT(input_names); i++) {
        if (fi_bytes_equal(name, fi_bytes_of(input_names[i])))
            return (enum fi_input)i;
    }
    reader->failed = true;
    return FI_INPUT_NONE;
}

void fi_command_read(struct fi_reader *reader, struct fi_command *command)
{
    fi_read_text(reader, FI_PREFIX_8, command->from, sizeof command->from);
    command->input = read_input(reader);
    fi_read_text(reader, FI_PREFIX_32, command->directory, sizeof command->directory);
    fi_read_text(reader, FI_PREFIX_8, command->program, sizeof command->program);
    const struct fi_bytes arguments = fi_read_field(reader, FI_PREFIX_32);

    command->arguments_length = 0;
    if (arguments.length == 0)
        return;
    if (arguments.length > sizeof command->arguments || arguments.data[arguments.length - 1] != 0) {
        reader->failed = true;
        return;
    }
    memcpy(command->arguments, arguments.data, arguments.length);
    command->arguments_length = arguments.length;
}
