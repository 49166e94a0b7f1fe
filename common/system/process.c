#include "common/system/process.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define CONNECTION "SSH_CONNECTION"
#define ANCESTORS_MAX 64
#define PARENT_FIELD 4
#define START_FIELD 22

struct fi_span fi_process_file(pid_t pid, const char *name, char *buffer, size_t size)
{
    char path[64] = "";

    fi_append(path, sizeof path, "/proc/%d/%s", pid, name);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fi_span_of("");
    const ssize_t length = read(fd, buffer, size);
    close(fd);
    return (struct fi_span){buffer, length > 0 ? (size_t)length : 0};
}

bool fi_process_parse(struct fi_process *process, struct fi_span stat)
{
    struct fi_span field;
    uint64_t parent = 0;

    /* The name may itself hold brackets and blanks. */
    fi_span_split(&stat, '(', &field);
    const char *const end = memrchr(stat.text, ')', stat.length);
    if (end == NULL)
        return false;
    const size_t length = (size_t)(end - stat.text);
    if (!fi_span_copy((struct fi_span){stat.text, length}, process->name, sizeof process->name))
        return false;
    stat = (struct fi_span){end + 1, stat.length - length - 1};
    for (int number = 3; number <= START_FIELD; number++) {
        if (!fi_span_word(&stat, &field) ||
            (number == PARENT_FIELD && !fi_span_number(field, INT32_MAX, &parent)))
            return false;
    }
    process->parent = (pid_t)parent;
    return fi_span_number(field, UINT64_MAX, &process->start);
}

bool fi_process_read(struct fi_process *process, pid_t pid)
{
    char buffer[1024];
    return fi_process_parse(process, fi_process_file(pid, "stat", buffer, sizeof buffer));
}

const char *fi_environment_value(const char *name)
{
    const size_t length = strlen(name);

    for (char *const *entry = environ; entry != NULL && *entry != NULL; entry++) {
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    }
    return NULL;
}

bool fi_environment_has(const char *name)
{
    const char *const value = fi_environment_value(name);
    return value != NULL && value[0] != '\0';
}

bool fi_session_has_display(void)
{
    return fi_environment_has("DISPLAY") || fi_environment_has("WAYLAND_DISPLAY");
}

static bool serves_remote_users(const char *name)
{
    static const char *const servers[] = {
        "sshd",        "sshd-session", "dropbear",        "mosh-server",
        "xrdp-sesman", "xrdp-sesexec", "cockpit-session", "vncsession"};

    for (size_t i = 0; i < FI_COUNT(servers); i++) {
        if (strcmp(name, servers[i]) == 0)
            return true;
    }
    return false;
}

static bool descends_from(pid_t pid, bool (*is_sought)(const char *name))
{
    struct fi_process process = {.parent = pid};

    for (int depth = 0; depth < ANCESTORS_MAX && process.parent > 1; depth++) {
        if (!fi_process_read(&process, process.parent))
            return false;
        if (is_sought(process.name))
            return true;
    }
    return false;
}

bool fi_process_descends_from(pid_t pid, pid_t ancestor)
{
    struct fi_process process = {.parent = pid};

    for (int depth = 0; depth < ANCESTORS_MAX && process.parent != ancestor; depth++) {
        if (!fi_process_read(&process, process.parent))
            return false;
    }
    return process.parent == ancestor;
}

bool fi_process_value(pid_t pid, const char *name, char *value, size_t size)
{
    const size_t length = strlen(name);
    char path[64] = "";
    char *entry = NULL;
    size_t capacity = 0;
    bool found = false;

    fi_append(path, sizeof path, "/proc/%d/environ", pid);
    FILE *const entries = fopen(path, "re");
    if (entries == NULL)
        return false;
    while (!found && getdelim(&entry, &capacity, '\0', entries) > 0)
        found = strncmp(entry, name, length) == 0 && entry[length] == '=' &&
                entry[length + 1] != '\0' &&
                (value == NULL || fi_span_copy(fi_span_of(entry + length + 1), value, size));
    free(entry);
    fclose(entries);
    return found;
}

bool fi_inherited_value(const char *name, char *value, size_t size)
{
    struct fi_process process = {.parent = getpid()};

    for (int depth = 0; depth < ANCESTORS_MAX && process.parent > 1; depth++) {
        const pid_t pid = process.parent;

        if (!fi_process_read(&process, pid) || serves_remote_users(process.name))
            break;
        if (fi_process_value(pid, name, value, size))
            return true;
    }
    return false;
}

static bool began_with_connection(pid_t pid)
{
    return fi_process_value(pid, CONNECTION, NULL, 0);
}

bool fi_process_is_remote(pid_t pid)
{
    return descends_from(pid, serves_remote_users) || began_with_connection(pid);
}

/* From polkit 127, systemd starts the helper, and only its input leads to the user's agent. */
static bool serves_remote_peer(void)
{
    struct fi_process process;
    struct ucred peer;
    socklen_t size = sizeof peer;

    if (getsockopt(STDIN_FILENO, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.pid <= 0)
        return false;
    /* polkit's helper may look at any process, so a peer that it cannot see may be remote. */
    if (!fi_process_read(&process, peer.pid))
        return getuid() == 0 && getppid() == 1;
    return fi_process_is_remote(peer.pid);
}

bool fi_session_is_remote(void)
{
    return fi_environment_has(CONNECTION) || began_with_connection(getpid()) ||
           descends_from(getppid(), serves_remote_users) || serves_remote_peer();
}

static bool serves_console(const char *name)
{
    return strcmp(name, "login") == 0;
}

bool fi_session_is_on_console(void)
{
    const char *const type = fi_environment_value("XDG_SESSION_TYPE");

    return !fi_session_has_display() &&
           ((type != NULL && strcmp(type, "tty") == 0) || descends_from(getppid(), serves_console));
}
