#include "pam_facein/cli/window/autostart.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/base/paths.h"
#include "common/channel/window_call.h"
#include "common/system/atomic_file.h"
#include "pam_facein/cli/ui/ask.h"

#define ENTRY "autostart/facein-window.desktop"

static struct fi_path entry_path(const struct passwd *user)
{
    const char *const config = environment_value("XDG_CONFIG_HOME");

    if (user->pw_uid == getuid() && config != NULL && config[0] == '/')
        return fi_path_in(config, ENTRY);
    return fi_path_in(user->pw_dir, ".config/" ENTRY);
}

/* A home may hold links to anywhere, so root must not follow them as root. */
static bool act_as(uid_t uid, gid_t gid, struct fi_fault *fault)
{
    if (getuid() != 0)
        return true;
    return (seteuid(0) == 0 && setgroups(0, NULL) == 0 && setegid(gid) == 0 && seteuid(uid) == 0) ||
           fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot take the user's rights");
}

static bool write_entry(struct fi_path path, struct fi_span text, struct fi_fault *fault)
{
    for (char *slash = path.text; (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        mkdir(path.text, 0700);
    }
    const int fd = open(path.text, O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK | O_CLOEXEC, 0644);
    const bool written = fd >= 0 && fi_write_all(fd, text);

    return (fd >= 0 && close(fd) == 0 && written) ||
           fi_fail_errno(fault, FI_FILE_UNWRITABLE, "cannot write %s", fi_shown(path.text).text);
}

bool window_enable(const struct passwd *user, uint16_t remember_minutes, struct fi_fault *fault)
{
    const struct fi_path path = entry_path(user);
    char options[32] = "";
    char entry[512] = "";

    if (remember_minutes > 0)
        fi_append(options, sizeof options, " --remember %u", remember_minutes);
    fi_append(entry, sizeof entry,
              "[Desktop Entry]\nVersion=1.0\nType=Application\nName=FaceIn window\n"
              "Comment=Asks before your security key approves a command\n"
              "TryExec=" FI_COMMAND_PATH "\nExec=" FI_COMMAND_PATH " window%s\n",
              options);
    const bool written =
        act_as(user->pw_uid, user->pw_gid, fault) && write_entry(path, fi_span_of(entry), fault);
    if (!act_as(0, getgid(), fault) || !written)
        return false;
    printf("The window will start with your next desktop session, by %s.\n"
           "To start it now, or from the configuration of sway or i3: facein window%s &\n",
           fi_shown(path.text).text, options);
    return true;
}

static bool remove_if_present(const char *path, struct fi_fault *fault)
{
    return unlink(path) == 0 || errno == ENOENT ||
           fi_fail_errno(fault, FI_FILE_UNWRITABLE, "cannot remove %s", fi_shown(path).text);
}

bool window_disable(const struct passwd *user, struct fi_fault *fault)
{
    const bool removed = act_as(user->pw_uid, user->pw_gid, fault) &&
                         remove_if_present(entry_path(user).text, fault) &&
                         remove_if_present(fi_window_socket(user->pw_uid).text, fault);

    if (!act_as(0, getgid(), fault) || !removed)
        return false;
    puts("The window is off, and will not start with your desktop session.");
    return true;
}

bool window_is_enabled(const struct passwd *user)
{
    return access(entry_path(user).text, F_OK) == 0;
}
