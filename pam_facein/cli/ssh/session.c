#include "pam_facein/cli/ssh/session.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/system/atomic_file.h"
#include "common/system/process.h"
#include "pam_facein/cli/ui/ask.h"

#define PLAIN_PATH "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-"
#define BASE_MAX 64 /* leaves room for the socket's name in sockaddr_un */
#define HELPERS_GRACE_MS 2000

const char *session_askpass(void)
{
    const char *const require = environment_value(SESSION_USER_REQUIRE);
    return require != NULL && strcmp(require, "never") == 0
               ? NULL
               : environment_value(SESSION_USER_ASKPASS);
}

/* The path goes into ssh's options, where blanks, quotes and '%' would mean something. */
static bool create_under(const char *base)
{
    if (base == NULL || base[0] != '/' || strlen(base) > BASE_MAX ||
        base[strspn(base, PLAIN_PATH)] != '\0')
        return false;
    struct fi_path path = fi_path_in(base, "facein-XXXXXX");
    return mkdtemp(path.text) != NULL && setenv(SESSION_DIRECTORY, path.text, 1) == 0;
}

bool session_create(struct fi_fault *fault)
{
    return create_under(getenv("XDG_RUNTIME_DIR")) || create_under(getenv("TMPDIR")) ||
           create_under("/tmp") ||
           fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot make a directory in /tmp");
}

void session_join(void)
{
    const int directory = open(session_path(".").text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (directory >= 0)
        flock(directory, LOCK_SH | LOCK_NB);
}

void session_remove(void)
{
    const char *const path = environment_value(SESSION_DIRECTORY);
    DIR *const directory = path != NULL ? opendir(path) : NULL;
    const struct dirent *entry;

    if (directory == NULL)
        return;
    fi_lock_within(dirfd(directory), HELPERS_GRACE_MS);
    while ((entry = readdir(directory)) != NULL)
        unlinkat(dirfd(directory), entry->d_name, 0);
    closedir(directory);
    rmdir(path);
}

struct fi_path session_path(const char *name)
{
    const char *const directory = environment_value(SESSION_DIRECTORY);
    return directory != NULL ? fi_path_in(directory, name) : (struct fi_path){""};
}

bool session_write(const char *name, struct fi_span content, struct fi_fault *fault)
{
    const struct fi_path path = session_path(name);
    const int fd = open(path.text, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    const bool ok =
        (fd >= 0 && fi_write_all(fd, content)) ||
        fi_fail_errno(fault, FI_FILE_UNWRITABLE, "cannot write %s", fi_shown(path.text).text);

    if (fd >= 0)
        close(fd);
    return ok;
}

struct fi_path session_name_for(pid_t ssh, const char *topic)
{
    struct fi_process process;
    struct fi_path name = {""};

    if (fi_process_read(&process, ssh))
        fi_append(name.text, sizeof name.text, "%s-%d-%" PRIu64, topic, ssh, process.start);
    return name;
}

static struct fi_path record_name(pid_t ssh)
{
    return session_name_for(ssh, "host");
}

/* False if there is no record. A void one has no binding. */
static bool read_record(pid_t ssh, struct destination *destination)
{
    const int fd =
        open(session_path(record_name(ssh).text).text, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    uint8_t bytes[sizeof *destination + 8];

    if (fd < 0)
        return false;
    const ssize_t length = read(fd, bytes, sizeof bytes);
    close(fd);
    struct fi_reader reader = fi_reader_over(bytes, length > 0 ? (size_t)length : 0);
    fi_binding_read(&reader, &destination->binding);
    fi_read_text(&reader, FI_PREFIX_8, destination->name, sizeof destination->name);
    destination->binding.present = destination->binding.present && fi_read_done(&reader);
    return true;
}

bool session_record(pid_t ssh, const struct destination *destination, struct fi_fault *fault)
{
    uint8_t bytes[sizeof *destination + 8];
    struct fi_writer record = fi_writer_over(bytes, sizeof bytes);
    struct destination earlier;

    if (!read_record(ssh, &earlier)) {
        fi_binding_write(&record, &destination->binding);
        fi_write_text(&record, FI_PREFIX_8, destination->name);
    } else if (destination->binding.present &&
               memcmp(earlier.binding.fingerprint, destination->binding.fingerprint,
                      FI_BINDING_SIZE) == 0) {
        return true;
    }
    return session_write(record_name(ssh).text,
                         (struct fi_span){(const char *)bytes, record.length}, fault);
}

bool session_destination(pid_t ssh, struct destination *destination, struct fi_fault *fault)
{
    return (read_record(ssh, destination) && destination->binding.present) ||
           fi_failf(fault, FI_REFUSED,
                    "ssh did not report one host key for this server, so a proof could be relayed; "
                    "use ProxyJump rather than ProxyCommand, and turn off "
                    "NoHostAuthenticationForLocalhost and VerifyHostKeyDNS");
}
