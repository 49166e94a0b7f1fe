/* sudo's defaults; sshd's drop-in after somebody has edited it, and the change as it is shown. */
#include "pam_facein/cli/services/buffer.h"
#include "pam_facein/cli/services/drop_in.h"
#include "pam_facein/cli/services/sudo_drop_in.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/unit/support/files.h"

#define DROP_IN SSHD_DROP_IN_DIRECTORY "/" SSHD_DROP_IN_NAME

static struct fi_span program_output;

bool __wrap_program_run(const char *const *arguments, struct fi_file *output,
                        struct fi_fault *cause)
{
    struct buffer text = {0};

    REQUIRE(strcmp(arguments[0], "sudo") == 0);
    buffer_add(&text, program_output);
    return buffer_finish(&text, output, cause);
}

PARSER('r', sudo_defaults)
{
    program_output = input;
    if (sudoers_sets("rootpw"))
        REQUIRE(strlen(as_string(input)) < input.length ||
                strcasestr(as_string(input), "rootpw") != NULL);
}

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
