#include "pam_facein/cli/machine/account.h"

#include <dirent.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/registry/registry.h"
#include "common/system/process.h"
#include "pam_facein/cli/ui/command.h"

static const struct passwd *invoker(void)
{
    const char *sudo_user = getenv("SUDO_USER");

    if (sudo_user == NULL)
        sudo_user = getenv("DOAS_USER");
    return geteuid() == 0 && sudo_user != NULL ? getpwnam(sudo_user) : getpwuid(getuid());
}

static bool is_login_shell(const char *path)
{
    static const char *const refusals[] = {"nologin", "false", "true", "sync", "shutdown", "halt"};
    const char *const slash = strrchr(path, '/');

    for (size_t i = 0; slash != NULL && i < FI_COUNT(refusals); i++) {
        if (strcmp(slash + 1, refusals[i]) == 0)
            return false;
    }
    return true;
}

struct account account_of(const struct passwd *entry)
{
    struct account account = {
        .uid = entry->pw_uid, .gid = entry->pw_gid, .has_shell = is_login_shell(entry->pw_shell)};

    fi_append(account.name, sizeof account.name, "%s", entry->pw_name);
    fi_append(account.home, sizeof account.home, "%s", entry->pw_dir);
    fi_append(account.password_field, sizeof account.password_field, "%s", entry->pw_passwd);
    return account;
}

bool account_find(struct account *account, const char *name, struct fi_fault *fault)
{
    const struct passwd *const entry = name != NULL ? getpwnam(name) : invoker();

    if (entry == NULL && name == NULL)
        return fi_failf(fault, FI_UNKNOWN_USER, "cannot tell who you are; name the user");
    if (entry == NULL)
        return fi_failf(fault, FI_UNKNOWN_USER, "there is no user \"%s\"; check the name",
                        fi_shown(name).text);
    *account = account_of(entry);
    return fi_registry_name_valid(entry->pw_name, fault);
}

bool account_require_root(const char *command, struct fi_fault *fault)
{
    return geteuid() == 0 || fi_failf(fault, FI_FILE_UNWRITABLE,
                                      "only root can do this; run 'sudo facein %s'", command);
}

struct fi_seat account_seat(void)
{
    char server[FI_SEAT_TEXT_SIZE], pane[FI_SEAT_TEXT_SIZE];
    struct fi_seat seat = {0};
    struct account account = {0};
    struct fi_fault ignored;

    if (geteuid() != 0)
        fi_seat_find(&seat, getenv("TMUX"), getenv("TMUX_PANE"), getuid(), getgid());
    else if (fi_inherited_value("TMUX", server, sizeof server) &&
             fi_inherited_value("TMUX_PANE", pane, sizeof pane) &&
             account_find(&account, NULL, &ignored))
        fi_seat_find(&seat, server, pane, account.uid, account.gid);
    return seat;
}

/* Only whether SSH_CONNECTION is set is ever asked. */
static void adopt_seat(const struct fi_seat *seat)
{
    unsetenv("SSH_AUTH_SOCK");
    if (seat->agent[0] != '\0')
        setenv("SSH_AUTH_SOCK", seat->agent, 1);
    if (seat->remote)
        setenv("SSH_CONNECTION", "tmux", 0);
    else
        unsetenv("SSH_CONNECTION");
}

void account_adopt_agent(void)
{
    static char buffer[128 * 1024];
    struct fi_process process = {.parent = getppid()};
    const struct fi_seat seat = account_seat();

    if (seat.has_client)
        adopt_seat(&seat);
    if (seat.has_client || geteuid() != 0 || getenv("SUDO_USER") == NULL)
        return;
    while (getenv("SSH_AUTH_SOCK") == NULL && process.parent > 1) {
        struct fi_span rest = fi_process_file(process.parent, "environ", buffer, sizeof buffer);
        struct fi_span entry;

        while (fi_span_split(&rest, '\0', &entry)) {
            if (fi_span_skip_caseless(&entry, "SSH_AUTH_SOCK="))
                setenv("SSH_AUTH_SOCK", entry.text, 1);
        }
        if (!fi_process_read(&process, process.parent))
            return;
    }
}

bool account_settings(struct fi_settings *settings, const char *service, struct fi_fault *fault)
{
    struct fi_damage mistakes = {.report = cli_report_damage};
    return fi_settings_load(settings, service, NULL, 0, &mistakes, fault);
}

static int is_user_file(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

bool account_each_enrolled(const struct fi_settings *settings,
                           bool (*visit)(void *context, const char *user, struct fi_fault *fault),
                           void *context, struct fi_fault *fault)
{
    struct dirent **entries;
    const int count = scandir(settings->registry, &entries, is_user_file, alphasort);
    bool ok = true;

    if (count < 0)
        return fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot list %s",
                             fi_shown(settings->registry).text);
    for (int i = 0; i < count; i++) {
        ok = ok && visit(context, entries[i]->d_name, fault);
        free(entries[i]);
    }
    free(entries);
    return ok;
}
