#include "pam_facein/cli/machine/enrol_advice.h"

#include "common/base/escape.h"
#include "common/system/process.h"
#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/machine/sshd.h"

static bool session_is_remote(void)
{
    static bool asked, remote;
    char connection[FI_SEAT_TEXT_SIZE];

    if (!asked) {
        const struct fi_seat seat = account_seat();
        remote = seat.has_client
                     ? seat.remote
                     : fi_inherited_value("SSH_CONNECTION", connection, sizeof connection);
    }
    asked = true;
    return remote;
}

/* 'enroll' needs the key in this machine. Outside SSH, a server's console looks like a desk. */
struct enrol_advice enrol_advice(const char *user)
{
    const struct fi_shown name = fi_shown(user);
    const bool remote = session_is_remote();
    const bool serves = remote || sshd_may_serve();
    struct enrol_advice advice = {"run "};

    if (!remote)
        fi_append(advice.text, sizeof advice.text, "'sudo facein enroll %s' with the key %s",
                  name.text, serves ? "in this machine; or run " : "plugged in");
    if (serves)
        fi_append(advice.text, sizeof advice.text,
                  "'facein keygen' where the key is and give its line to 'sudo facein add %s' "
                  "here (with sudo rights, 'facein copy-id' there does both)",
                  name.text);
    return advice;
}
