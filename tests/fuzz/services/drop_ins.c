/* sshd's drop-in after somebody has edited it, and the change as it is shown. */
#include "pam_facein/cli/enable/drop_in.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/unit/support/files.h"

#define DROP_IN SSHD_DROP_IN_DIRECTORY "/" SSHD_DROP_IN_NAME

/* Returns whether that changed the file. */
static bool rewrite(const struct sshd_settings *settings, struct service_mode mode)
{
    struct edits edits = {0};

    REQUIRE(sshd_plan(&edits, settings, mode, &fault));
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
    const struct service_mode mode = {.only = input.length & 1, .allow_sk = input.length % 4 == 3};

    files_reset();
    mkdir("/etc/ssh", 0755);
    mkdir(SSHD_DROP_IN_DIRECTORY, 0755);
    put_span(DROP_IN, input);
    rewrite(&settings, mode);
    REQUIRE(sshd_has_drop_in() && sshd_had_passwords_off() && sshd_was_only() == mode.only);
    REQUIRE(sshd_was_open_to_sk() == mode.allow_sk);
    REQUIRE(!rewrite(&settings, mode));
    REQUIRE(rewrite(NULL, (struct service_mode){0}) && !sshd_has_drop_in() && !sshd_was_only());
}
