#include "pam_facein/cli/machine/owners.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "common/base/paths.h"
#include "common/system/atomic_file.h"
#include "pam_facein/cli/machine/roster.h"

#define DIRECTORY FI_ETC_DIRECTORY "/owners"
#define TAG "owner1 "
#define RECORD_MAX 64
#define NANOSECONDS 1000000000

/* A record is a file named "ID.USER" that reads "owner1 UID BIRTH". It is a hint, so not synced. */
struct record {
    uint64_t uid;
    uint64_t home_birth; /* nanoseconds since 1970, or 0 if unknown */
};

static struct fi_path record_path(const char *user, const struct fi_key_id *id)
{
    struct fi_path path = {""};

    fi_append(path.text, sizeof path.text, DIRECTORY "/%s.%s", fi_key_id_text(id).text, user);
    return path;
}

static uint64_t time_of(const char *path, unsigned int which)
{
    struct statx status;

    if (statx(AT_FDCWD, path, AT_NO_AUTOMOUNT, which, &status) != 0 || !(status.stx_mask & which))
        return 0;
    const struct statx_timestamp time = which == STATX_BTIME ? status.stx_btime : status.stx_mtime;
    return time.tv_sec > 0 ? (uint64_t)time.tv_sec * NANOSECONDS + time.tv_nsec : 0;
}

static bool observe(struct record *record, const char *user)
{
    struct roster_account account;

    if (!roster_account(&account, user))
        return false;
    *record = (struct record){account.uid, time_of(account.home, STATX_BTIME)};
    return true;
}

void owner_record(const char *user, const struct fi_key_id *id)
{
    const struct fi_path path = record_path(user, id);
    struct fi_directory directory = {.fd = -1};
    struct fi_fault ignored;
    struct record now;
    char text[RECORD_MAX] = "";

    const bool ready = observe(&now, user) &&
                       fi_directory_open(&directory, DIRECTORY, FI_ABSENT_IS_CREATED, &ignored);
    fi_directory_close(&directory);
    if (!ready)
        return;
    fi_append(text, sizeof text, TAG "%" PRIu64 " %" PRIu64 "\n", now.uid, now.home_birth);
    unlink(path.text);
    const int fd = open(path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0)
        return;
    if (fchmod(fd, 0644) != 0 || !fi_write_all(fd, fi_span_of(text)))
        unlink(path.text);
    close(fd);
}

static bool read_record(struct record *record, const char *user, const struct fi_key_id *id)
{
    const int fd = open(record_path(user, id).text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    char text[RECORD_MAX];
    struct fi_span uid;

    if (fd < 0)
        return false;
    const ssize_t length = read(fd, text, sizeof text);
    close(fd);
    struct fi_span rest = fi_span_trim((struct fi_span){text, length > 0 ? (size_t)length : 0});
    return fi_span_skip_caseless(&rest, TAG) && fi_span_split(&rest, ' ', &uid) &&
           fi_span_number(uid, UINT32_MAX, &record->uid) &&
           fi_span_number(rest, INT64_MAX, &record->home_birth);
}

enum owner_change owner_change(const char *registry, const char *user, const struct fi_key_id *id)
{
    struct record now, then;

    if (!observe(&now, user))
        return OWNER_SAME;
    if (!read_record(&then, user, id))
        return now.home_birth > time_of(fi_path_in(registry, user).text, STATX_MTIME)
                   ? OWNER_DOUBTFUL
                   : OWNER_SAME;
    const bool rebuilt =
        then.home_birth != 0 && now.home_birth != 0 && then.home_birth != now.home_birth;
    return then.uid != now.uid || rebuilt ? OWNER_CHANGED : OWNER_SAME;
}
