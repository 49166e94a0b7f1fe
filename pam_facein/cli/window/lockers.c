#include "pam_facein/cli/window/lockers.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/settings/service.h"
#include "common/system/process.h"
#include "pam_facein/cli/machine/program.h"

static const char *const lockers[] = {"gtklock",  "hyprlock", "i3lock", "physlock",    "slock",
                                      "swaylock", "waylock",  "xlock",  "xsecurelock", "xtrlock"};

static bool is_live_locker(pid_t pid)
{
    char buffer[32];
    const struct fi_span name = fi_span_trim(fi_process_file(pid, "comm", buffer, sizeof buffer));

    for (size_t i = 0; i < FI_COUNT(lockers); i++) {
        /* One that has ended and awaits its parent has no command line. */
        if (fi_span_is_exactly(name, lockers[i]))
            return fi_process_file(pid, "cmdline", buffer, sizeof buffer).length > 0;
    }
    return false;
}

bool locker_is_running(void)
{
    DIR *const processes = opendir("/proc");
    const struct dirent *entry;
    bool found = false;

    if (processes == NULL)
        return false;
    while (!found && (entry = readdir(processes)) != NULL) {
        struct stat owner;
        uint64_t pid;

        found = fi_span_number(fi_span_of(entry->d_name), INT32_MAX, &pid) &&
                is_live_locker((pid_t)pid) &&
                fstatat(dirfd(processes), entry->d_name, &owner, 0) == 0 &&
                (owner.st_uid == getuid() || owner.st_uid == 0);
    }
    closedir(processes);
    return found;
}

void lockers_watch(int inotify)
{
    struct fi_path program;

    inotify_add_watch(inotify, "/etc/pam.d", IN_OPEN);
    inotify_add_watch(inotify, "/usr/lib/pam.d", IN_OPEN);
    for (size_t i = 0; i < FI_COUNT(lockers); i++) {
        if (program_locate(&program, lockers[i]))
            inotify_add_watch(inotify, program.text, IN_OPEN);
    }
}

bool locker_caused(const struct inotify_event *event)
{
    if ((event->mask & (IN_OPEN | IN_ISDIR)) != IN_OPEN)
        return false;
    if (event->len == 0)
        return true;
    const enum fi_service_kind kind = fi_service_named(event->name)->kind;
    return kind == FI_SERVICE_LOCKER || kind == FI_SERVICE_GREETER;
}
