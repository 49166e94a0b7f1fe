#include "pam_facein/cli/ssh/commands.h"

#include <string.h>

const struct cli_group cli_remote_commands = {
    "Other machines",
    (const struct cli_command *const[]){&cli_keygen, &cli_ssh, &cli_prove, NULL},
};

const struct cli_command *remote_program(const char *name)
{
    static const struct cli_command *const programs[] = {&cli_ssh, &cli_askpass, &cli_known_hosts};
    struct fi_span rest = fi_span_of(name);

    if (!fi_span_skip_caseless(&rest, "facein-"))
        return NULL;
    for (size_t i = 0; i < FI_COUNT(programs); i++) {
        if (fi_span_is_caseless(rest, programs[i]->name))
            return programs[i];
    }
    return NULL;
}

struct fi_span remote_find_challenge(struct fi_span text)
{
    const size_t marker = strlen(FI_CHALLENGE_MARKER);
    struct fi_span found = {text.text + text.length, 0};
    const char *start;

    while ((start = memmem(text.text, text.length, FI_CHALLENGE_MARKER, marker)) != NULL) {
        found = (struct fi_span){start, text.length - (size_t)(start - text.text)};
        text = (struct fi_span){start + marker, found.length - marker};
    }
    struct fi_span word, challenge;
    fi_span_word(&found, &word);
    fi_span_split(&word, ']', &challenge);
    return challenge;
}
