/*
 * The directory's last answer about each user, for when no server can be reached.
 *
 * "No key" is stored like any other answer, and an answer never replaces one to a later question,
 * so a slow lookup cannot bring a removed key back. What cannot be replaced is deleted.
 */
#include "pam_facein/ldap/lookup.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pwd.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/formats/credential_line.h"
#include "common/registry/registry_command.h"
#include "common/system/atomic_file.h"

#define PARENT "/var/cache"
#define NAME "facein"
#define CACHE PARENT "/" NAME
#define TAG "facein-cache1"
#define LOCK_NAME ".lock"
#define TEMPORARY_NAME ".new"
#define LOCK_WAIT_MS 1000
#define OPEN_FLAGS (O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

struct cache {
    int fd;
    uid_t owner;
};

struct digest {
    char text[2 * crypto_hash_sha256_BYTES + 1];
};

struct record {
    struct fi_file file;
    int64_t asked;
    struct fi_span question;
    struct fi_span lines;
};

static struct digest digest_of(const struct question *question)
{
    const char *const parts[] = {question->base,           question->filter,
                                 question->user_attribute, question->passkey_rp,
                                 question->ipa_passkey_rp, question->ssh_key_rp};
    crypto_hash_sha256_state state;
    uint8_t bytes[crypto_hash_sha256_BYTES];
    struct digest digest;

    crypto_hash_sha256_init(&state);
    for (size_t i = 0; i < FI_COUNT(parts); i++)
        crypto_hash_sha256_update(&state, (const uint8_t *)parts[i], strlen(parts[i]) + 1);
    crypto_hash_sha256_final(&state, bytes);
    sodium_bin2hex(digest.text, sizeof digest.text, bytes, sizeof bytes);
    return digest;
}

static bool check_owned(const struct cache *cache, int fd, mode_t type, const char *path,
                        struct fi_fault *fault)
{
    struct stat status;

    if (fd < 0 || fstat(fd, &status) != 0)
        return fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot open %s", path);
    return ((status.st_mode & S_IFMT) == type && status.st_uid == cache->owner &&
            (status.st_mode & (S_IWGRP | S_IWOTH)) == 0) ||
           fi_failf(fault, FI_FILE_UNSAFE,
                    "%s is not " FI_REGISTRY_ACCOUNT "'s alone to write; remove it and run "
                    "'systemd-tmpfiles --create'",
                    path);
}

static bool find_owner(struct cache *cache, struct fi_fault *fault)
{
    const struct passwd *const account = getpwnam(FI_REGISTRY_ACCOUNT);

    if (account == NULL)
        return fi_failf(fault, FI_SYSTEM_ERROR, "there is no account " FI_REGISTRY_ACCOUNT);
    cache->owner = account->pw_uid;
    return true;
}

static bool open_cache(struct cache *cache, struct fi_fault *fault)
{
    struct fi_directory parent;

    if (!fi_directory_open(&parent, PARENT, FI_ABSENT_FAILS, fault))
        return false;
    cache->fd = openat(parent.fd, NAME, O_RDONLY | OPEN_FLAGS);
    const bool ok = check_owned(cache, cache->fd, S_IFDIR, CACHE, fault);
    fi_directory_close(&parent);
    return ok;
}

static bool parse_record(struct record *record)
{
    struct fi_span heading, tag, asked;
    uint64_t milliseconds;

    record->lines = fi_file_span(&record->file);
    if (!fi_span_split(&record->lines, '\n', &heading) || !fi_span_word(&heading, &tag) ||
        !fi_span_is_caseless(tag, TAG) || !fi_span_word(&heading, &asked) ||
        !fi_span_skip_caseless(&asked, "asked=") ||
        !fi_span_number(asked, INT64_MAX, &milliseconds) ||
        !fi_span_word(&heading, &record->question) ||
        !fi_span_skip_caseless(&record->question, "question="))
        return false;
    record->asked = (int64_t)milliseconds;
    return true;
}

static bool read_record(struct record *record, const struct cache *cache, const char *user,
                        struct fi_fault *fault)
{
    const struct fi_shown path = fi_shown(fi_path_in(CACHE, user).text);
    const int fd = openat(cache->fd, user, O_RDONLY | OPEN_FLAGS);
    const bool ok =
        check_owned(cache, fd, S_IFREG, path.text, fault) &&
        fi_file_read(&record->file, fd, path.text, FI_CREDENTIAL_FILE_MAX, fault) &&
        (parse_record(record) || fi_failf(fault, FI_FILE_DAMAGED, "%s is damaged", path.text));

    if (fd >= 0)
        close(fd);
    return ok;
}

/* A record dated in the future comes from a wrong clock, so it may be overwritten. */
static bool superseded(const struct cache *cache, const struct lookup *lookup)
{
    struct record stored = {0};
    struct fi_fault ignored;
    const bool later = read_record(&stored, cache, lookup->user, &ignored) &&
                       stored.asked > lookup->started && stored.asked <= wall_clock();

    fi_file_free(&stored.file);
    return later;
}

static bool write_record(const struct cache *cache, const struct lookup *lookup,
                         struct fi_span lines)
{
    char heading[160] = "";

    fi_append(heading, sizeof heading, TAG " asked=%" PRId64 " question=%s\n", lookup->started,
              digest_of(&lookup->configuration.question).text);
    if (unlinkat(cache->fd, TEMPORARY_NAME, 0) != 0 && errno != ENOENT)
        return false;
    const int fd =
        openat(cache->fd, TEMPORARY_NAME, O_WRONLY | O_CREAT | O_EXCL | OPEN_FLAGS, 0600);
    if (fd < 0)
        return false;
    const bool written = fchmod(fd, 0644) == 0 && fi_write_all(fd, fi_span_of(heading)) &&
                         fi_write_all(fd, lines) && fsync(fd) == 0;
    return close(fd) == 0 && written &&
           renameat(cache->fd, TEMPORARY_NAME, cache->fd, lookup->user) == 0 &&
           fsync(cache->fd) == 0;
}

static bool replace(const struct cache *cache, const struct lookup *lookup, struct fi_span lines,
                    struct fi_fault *fault)
{
    const int lock = openat(cache->fd, LOCK_NAME, O_RDWR | O_CREAT | OPEN_FLAGS, 0600);
    const bool ok = (lock >= 0 && fi_lock_within(lock, LOCK_WAIT_MS) &&
                     (superseded(cache, lookup) || write_record(cache, lookup, lines))) ||
                    fi_fail_errno(fault, FI_FILE_UNWRITABLE, "cannot write in " CACHE);

    if (lock >= 0)
        close(lock);
    return ok;
}

bool cache_store(const struct lookup *lookup, struct fi_span lines, struct fi_fault *fault)
{
    const bool wanted = lookup->configuration.cache_max_age > 0;
    struct cache cache = {.fd = -1};

    if (!find_owner(&cache, fault) || geteuid() != cache.owner)
        return true;
    const bool stored =
        wanted && open_cache(&cache, fault) && replace(&cache, lookup, lines, fault);
    if (cache.fd >= 0)
        close(cache.fd);
    /* The old record goes even with the cache off, lest it bring a removed key back later. */
    if (!stored && unlink(fi_path_in(CACHE, lookup->user).text) != 0 && errno != ENOENT && wanted)
        return fi_fail_errno(fault, FI_FILE_UNWRITABLE, "cannot delete the old answer in " CACHE);
    return stored || !wanted;
}

static bool check_record(const struct record *record, const struct lookup *lookup,
                         struct fi_fault *fault)
{
    const int64_t age = wall_clock() - record->asked;

    if (!fi_span_is_caseless(record->question, digest_of(&lookup->configuration.question).text))
        return fi_failf(fault, FI_REGISTRY_DOWN, "it was filled under other settings");
    if (age < 0)
        return fi_failf(fault, FI_REGISTRY_DOWN, "it is dated in the future; check the clock");
    if (age > 1000 * (int64_t)lookup->configuration.cache_max_age)
        return fi_failf(fault, FI_REGISTRY_DOWN, "it is older than cache_max_age");
    /* The user may have enrolled since, so this is no proof of "not enrolled". */
    return fi_span_trim(record->lines).length > 0 ||
           fi_failf(fault, FI_REGISTRY_DOWN, "it has no key for this user");
}

/* A cache that cannot be written may have missed a removal. */
static bool check_writable(const struct cache *cache, struct fi_fault *fault)
{
    return geteuid() != cache->owner || access(CACHE, W_OK) == 0 ||
           fi_fail_errno(fault, FI_FILE_UNWRITABLE, "cannot write in " CACHE);
}

bool cache_load(const struct lookup *lookup, struct fi_file *lines, struct fi_fault *fault)
{
    struct cache cache = {.fd = -1};
    struct record record = {0};
    const bool ok =
        find_owner(&cache, fault) && open_cache(&cache, fault) && check_writable(&cache, fault) &&
        read_record(&record, &cache, lookup->user, fault) && check_record(&record, lookup, fault);

    if (cache.fd >= 0)
        close(cache.fd);
    if (!ok) {
        fi_file_free(&record.file);
        return false;
    }
    memmove(record.file.text, record.lines.text, record.lines.length + 1);
    *lines = (struct fi_file){record.file.text, record.lines.length};
    return true;
}
