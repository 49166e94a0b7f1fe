/* The lists of accepted risks and of forgotten passwords, and a pam_u2f line's arguments. */
#include "pam_facein/cli/doctor/accepted.h"
#include "pam_facein/cli/enable/forgotten.h"
#include "pam_facein/cli/import/u2f_setup.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/unit/support/files.h"

static bool is_accepted(const char *id)
{
    struct findings findings = {0};

    findings_add(&findings, (struct topic){SEVERITY_RISK, id, NULL}, "a risk");
    accepted_mark(&findings);
    const bool accepted = findings.items[0].accepted;
    findings_free(&findings);
    return accepted;
}

PARSER('a', accepted_risks)
{
    files_reset();
    put_span(FI_ETC_DIRECTORY "/accepted", input);
    if (!explained(accepted_add("risk", &fault))) {
        REQUIRE(!is_accepted("risk"));
        return;
    }
    REQUIRE(is_accepted("risk") && accepted_remove("risk", &fault) && !is_accepted("risk"));
}

static bool note_daemon(void *seen, const char *user, struct fi_fault *cause)
{
    (void)cause;
    *(bool *)seen |= strcmp(user, "daemon") == 0;
    return true;
}

/* The account daemon has no password on any system. */
PARSER('f', forgotten_passwords)
{
    struct fi_directory directory;
    bool seen = false;

    files_reset();
    put_span(FI_ETC_DIRECTORY "/forgotten", input);
    REQUIRE(fi_directory_open(&directory, FI_ETC_DIRECTORY, FI_ABSENT_FAILS, &fault));
    REQUIRE(forgotten_add(&directory, "daemon", &fault));
    fi_directory_close(&directory);
    REQUIRE(!explained(forgotten_each(note_daemon, &seen, &fault)) || seen);
}

/* The input is the arguments, a NUL and pam_u2f.conf. */
PARSER('u', pam_u2f_options)
{
    const struct account account = {.name = "alice", .home = "/home/alice"};
    struct u2f_setup setup;
    struct fi_span arguments;

    fi_span_split(&input, '\0', &arguments);
    files_reset();
    put_span("/etc/security/pam_u2f.conf", input);
    if (!explained(u2f_setup_read(&setup, "/etc/pam.d/sudo", as_string(arguments), &fault)))
        return;
    REQUIRE(setup.origin[0] != '\0' && setup.appid[0] != '\0' && setup.max_devices > 0);
    const struct fi_path path = u2f_authfile(&setup, &account);
    REQUIRE(setup.authfile[0] == '/' ? path.text[0] == '/'
                                     : strncmp(path.text, "/home/alice/", 12) == 0);
}
