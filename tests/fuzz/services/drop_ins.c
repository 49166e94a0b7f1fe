/* sshd's drop-in after somebody has edited it, and the change as it is shown. */
#include "pam_facein/cli/enable/drop_in.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/unit/support/files.h"

#define DROP_IN SSHD_DROP_IN_DIRECTORY "/" SSHD_DROP_IN_NAME

/* Returns whether that changed the file. */
static bool rewrite(const struct sshd_settings *settings, bool only)
{
    struct edits edits = {0};

    REQUIRE(sshd_plan(&edits, settings, only, &fault));
    output_collect();
    edits_show(&edits, true);
    REQUIRE(is_harmless_lines(output_collected()));
    const bool changes = edits.count > 0;
    REQUIRE(!changes || edit_make(&edits.items[0], &fault));
    edits_free(&edits);
    return changes;
}

PARSER('d', sshd_drop_in)
{
    const struct sshd_settings settings = {.methods = "any"};
    const bool only = input.length & 1;

    files_reset();
    mkdir("/etc/ssh", 0755);
    mkdir(SSHD_DROP_IN_DIRECTORY, 0755);
    put_span(DROP_IN, input);
    rewrite(&settings, only);
    REQUIRE(sshd_has_drop_in() && sshd_had_passwords_off() && sshd_was_only() == only);
    REQUIRE(!rewrite(&settings, only));
    REQUIRE(rewrite(NULL, false) && !sshd_has_drop_in() && !sshd_was_only());
}
