#include "pam_facein/cli/ssh/give_up.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "common/system/process.h"
#include "pam_facein/cli/ssh/session.h"
#include "pam_facein/cli/ssh/ssh_options.h"
#include "pam_facein/cli/ui/terminal.h"

#define GAVE_UP "gave-up"
#define SKIPPED "skipped"

static bool is_noted(const char *name)
{
    return access(session_path(name).text, F_OK) == 0;
}

static bool note(const char *name)
{
    struct fi_fault ignored;
    return session_write(name, fi_span_of(""), &ignored);
}

/* By default only the password comes later, and sshd gives that to the same PAM stack. */
static bool may_have_another_method(pid_t ssh)
{
    static struct ssh_settings settings;
    struct fi_fault ignored;
    struct fi_span method;
    bool passed = false;

    if (!ssh_settings_of(&settings, ssh, &ignored))
        return true;
    for (struct fi_span rest = fi_span_of(settings.preferred_methods); rest.length > 0;) {
        fi_span_split(&rest, ',', &method);
        if (fi_span_is_caseless(method, "keyboard-interactive"))
            passed = true;
        else if (passed && !fi_span_is_caseless(method, "password"))
            return true;
    }
    return false;
}

/* A helper whose ssh has died has some other process for its parent. */
static bool is_our_ssh(pid_t pid)
{
    struct fi_process process;
    return pid == getppid() && fi_process_read(&process, pid) && strcmp(process.name, "ssh") == 0;
}

static void end(pid_t ssh, const char *saying)
{
    if (may_have_another_method(ssh) || !is_our_ssh(ssh) || !note(GAVE_UP))
        return;
    terminal_tell(saying);
    kill(ssh, SIGTERM);
}

void give_up_on_challenge(pid_t ssh, bool key_required)
{
    if (key_required)
        end(ssh, "FaceIn: gave up the login, since this server needs the key");
    else
        note(session_name_for(ssh, SKIPPED).text);
}

void give_up_on_question(pid_t ssh)
{
    if (is_noted(session_name_for(ssh, SKIPPED).text))
        end(ssh, "FaceIn: gave up the login, since there is no terminal for the server's prompt");
}

bool give_up_happened(void)
{
    return is_noted(GAVE_UP);
}
