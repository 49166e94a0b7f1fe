#include "pam_facein/cli/ssh/find_challenge.h"

#include <string.h>

#include "common/proof/challenge.h"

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
