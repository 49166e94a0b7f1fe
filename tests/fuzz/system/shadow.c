/* /etc/shadow and its copies. */
#include "pam_facein/cli/enable/forget_password.c" // NOLINT(bugprone-suspicious-include)

#include "tests/fuzz/support/fuzz.h"
#include "tests/unit/support/files.h"

#define COPY SCRATCH "/shadow"

PARSER('s', shadow_file)
{
    struct buffer longer = {0};
    struct fi_file text;
    bool has_hash;

    files_reset();
    put_span(COPY, input);
    if (find_entry(COPY, "alice", &has_hash, &fault) == ANSWER_YES) {
        REQUIRE(memmem(input.text, input.length, "alice:", 6) != NULL);
        return;
    }
    REQUIRE(!has_hash);
    /* No line of another user's hides hers. */
    buffer_add(&longer, input);
    buffer_add(&longer, fi_span_of("\nalice:$y$j9T$salt$hash:20000::::::\n"));
    REQUIRE(buffer_finish(&longer, &text, &fault));
    put_span(COPY, fi_file_span(&text));
    REQUIRE((holds_hash(COPY, "alice", &fault) == ANSWER_YES));
    fi_file_free(&text);
}
