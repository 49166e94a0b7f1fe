#include "common/verifier/host_keys.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/base/paths.h"
#include "common/formats/ssh_key.h"
#include "common/system/trusted_file.h"

#define FILE_MAX ((size_t)64 * 1024)

void fi_host_keys_parse(struct fi_host_keys *keys, struct fi_span text)
{
    struct fi_lines lines = fi_lines_over(text);
    struct fi_span line, type, blob;
    struct fi_binding binding;

    while (keys->count < FI_HOST_KEYS_MAX && fi_lines_next(&lines, &line)) {
        if (fi_span_word(&line, &type) && fi_span_word(&line, &blob) &&
            fi_ssh_fingerprint_base64(&binding, blob))
            memcpy(keys->fingerprints[keys->count++], binding.fingerprint, FI_BINDING_SIZE);
    }
}

bool fi_host_keys_hold(const struct fi_host_keys *keys, const uint8_t *fingerprint)
{
    for (size_t i = 0; i < keys->count; i++) {
        if (memcmp(keys->fingerprints[i], fingerprint, FI_BINDING_SIZE) == 0)
            return true;
    }
    return false;
}

/* Returns whether the text has a key that is not stale. */
static bool add_text(struct fi_host_keys *keys, struct fi_span text,
                     const struct fi_host_keys *stale)
{
    struct fi_host_keys found = {0};
    bool any = false;

    fi_host_keys_parse(&found, text);
    for (size_t i = 0; i < found.count; i++) {
        if (fi_host_keys_hold(stale, found.fingerprints[i]))
            continue;
        any = true;
        if (keys->count < FI_HOST_KEYS_MAX && !fi_host_keys_hold(keys, found.fingerprints[i]))
            memcpy(keys->fingerprints[keys->count++], found.fingerprints[i], FI_BINDING_SIZE);
    }
    return any;
}

static bool add_file(struct fi_host_keys *keys, const char *path, const struct fi_host_keys *stale,
                     struct fi_fault *fault)
{
    struct fi_file file;
    const bool any =
        fi_trusted_read(&file, path, FILE_MAX, fault) && add_text(keys, fi_file_span(&file), stale);

    fi_file_free(&file);
    return any;
}

static bool next_entry(struct fi_lines *record, const char *kind, struct fi_span *entry)
{
    struct fi_span word;

    while (fi_lines_next(record, entry)) {
        if (fi_span_word(entry, &word) && fi_span_is_caseless(word, kind))
            return true;
    }
    return false;
}

/* A key that is gone, or has a successor in its .pub file, may be somebody else's by now. */
static void add_served(struct fi_host_keys *keys, struct fi_span entry,
                       const struct fi_host_keys *stale, struct fi_fault *fault)
{
    struct fi_span rest = entry;
    struct fi_span type, blob;
    char path[FI_PATH_SIZE];

    if (!fi_span_word(&rest, &type) || !fi_span_word(&rest, &blob) ||
        !fi_span_copy(fi_span_trim(rest), path, sizeof path))
        return;
    const bool deleted = faccessat(AT_FDCWD, path, F_OK, AT_EACCESS) != 0 && errno == ENOENT;
    if (fi_append(path, sizeof path, ".pub") && !add_file(keys, path, stale, fault) && !deleted)
        add_text(keys, entry, stale);
}

static bool add_recorded(struct fi_host_keys *keys, struct fi_host_keys *stale,
                         struct fi_fault *fault)
{
    struct fi_file record;
    struct fi_span entry;

    if (!fi_trusted_read(&record, FI_ETC_DIRECTORY "/" FI_HOST_KEYS_NAME, FILE_MAX, fault))
        return false;
    struct fi_lines lines = fi_lines_over(fi_file_span(&record));
    while (next_entry(&lines, FI_HOST_KEY_STALE, &entry))
        fi_host_keys_parse(stale, entry);
    lines = fi_lines_over(fi_file_span(&record));
    while (next_entry(&lines, FI_HOST_KEY_SERVED, &entry))
        add_served(keys, entry, stale, fault);
    fi_file_free(&record);
    return true;
}

bool fi_host_keys_load(struct fi_host_keys *keys, const char *pattern, struct fi_fault *fault)
{
    struct fi_host_keys stale = {0};
    glob_t matches = {0};

    keys->count = 0;
    fi_failf(fault, FI_FILE_UNREADABLE,
             "no SSH host key is in %s; run 'facein enable --refresh', or set host_keys= to sshd's",
             fi_shown(pattern).text);
    if (strcmp(pattern, FI_HOST_KEYS_PATTERN) == 0 && !add_recorded(keys, &stale, fault))
        return false;
    const int result = glob(pattern, 0, NULL, &matches);
    if (result == GLOB_NOSPACE)
        fi_fail(fault, FI_NO_MEMORY);
    for (size_t i = 0; result == 0 && i < matches.gl_pathc; i++)
        add_file(keys, matches.gl_pathv[i], &stale, fault);
    globfree(&matches);
    return keys->count > 0;
}
