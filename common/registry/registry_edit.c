#include "common/registry/registry.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/escape.h"
#include "common/registry/revoked.h"
#include "common/system/atomic_file.h"

#define LOCK_WAIT_MS 10000
#define NUMBER_ROOM 4 /* "-" and up to three digits */

struct edit {
    struct fi_locked_directory locked;
    struct fi_file old;
};

static bool edit_begin(struct edit *edit, const char *directory, const char *user,
                       struct fi_fault *fault)
{
    *edit = (struct edit){.locked = {.directory.fd = -1, .lock = -1}};
    return fi_registry_name_valid(user, fault) &&
           fi_directory_lock(&edit->locked, directory, LOCK_WAIT_MS, fault) &&
           fi_trusted_read_in(&edit->old, &edit->locked.directory, user, FI_CREDENTIAL_FILE_MAX,
                              fault);
}

static void edit_end(struct edit *edit)
{
    fi_file_free(&edit->old);
    fi_directory_unlock(&edit->locked);
}

void fi_credential_unique_label(struct fi_credential *credential, const struct fi_credentials *list)
{
    struct fi_span stem = {credential->label,
                           strnlen(credential->label, FI_LABEL_MAX - NUMBER_ROOM)};

    /* Do not cut a character in half. */
    while (!fi_printable(stem))
        stem.length--;
    for (uint32_t number = 2; fi_credentials_labelled(list, credential->label) != NULL; number++) {
        credential->label[stem.length] = '\0';
        fi_append(credential->label, sizeof credential->label, "-%u", number);
    }
}

static bool admissible(const struct fi_credentials *present, const struct fi_key_id *id,
                       struct fi_fault *fault)
{
    const struct fi_credential *const twin = fi_credentials_find(present, id);
    struct fi_revoked revoked;

    if (!fi_revoked_load(&revoked, fault))
        return false;
    const bool is_revoked = fi_revoked_has(&revoked, id);
    fi_revoked_free(&revoked);
    if (is_revoked)
        return fi_failf(fault, FI_REVOKED, "credential %s has been revoked; make a new one",
                        fi_key_id_text(id).text);
    return twin == NULL || fi_failf(fault, FI_ALREADY_ENROLLED, "already registered as \"%s\"",
                                    fi_shown(twin->label).text);
}

static bool append(const struct edit *edit, const char *user, struct fi_credentials *present,
                   struct fi_credential *credential, struct fi_fault *fault)
{
    char line[FI_CREDENTIAL_LINE_SIZE + 1];
    struct fi_credential read_back;

    fi_credential_unique_label(credential, present);
    if (!fi_credential_format(credential, line) || !fi_append(line, sizeof line, "\n"))
        return fi_failf(fault, FI_BAD_INPUT, "the credential is too long to store");
    /* A line that does not parse would be stored as damage, under a report of success. */
    return fi_credential_parse(&read_back, fi_span_of(line), fault) &&
           fi_credentials_add(present, credential, fault) &&
           fi_atomic_append(&edit->locked.directory, user, &edit->old, fi_span_of(line),
                            FI_CREDENTIAL_FILE_MAX, fault);
}

bool fi_registry_add(const char *directory, const char *user, struct fi_credential *credential,
                     struct fi_fault *fault)
{
    struct edit edit;
    struct fi_credentials present = {0};
    struct fi_damage damage = {0};

    const bool ok = edit_begin(&edit, directory, user, fault) &&
                    fi_credentials_parse(&present, fi_file_span(&edit.old), user, &damage, fault) &&
                    admissible(&present, &credential->id, fault) &&
                    append(&edit, user, &present, credential, fault);
    fi_credentials_free(&present);
    edit_end(&edit);
    return ok;
}

/* Closes up the text over each line that holds the key. */
static bool cut_lines(struct fi_file *file, const struct fi_key_id *id, struct fi_fault *fault)
{
    struct fi_lines lines = fi_lines_over(fi_file_span(file));
    struct fi_span line;

    while (fi_lines_next(&lines, &line)) {
        struct fi_credential credential;
        const bool sound = fi_credential_parse(&credential, line, fault);

        if (!sound && fault->reason != FI_BAD_INPUT)
            return false;
        if (sound && fi_key_id_equal(&credential.id, id)) {
            char *const start = file->text + (lines.raw.text - file->text);
            lines.rest.text = memmove(start, lines.rest.text, lines.rest.length);
            file->length -= lines.raw.length;
        }
    }
    return true;
}

bool fi_registry_remove(const char *directory, const char *user, const struct fi_key_id *id,
                        struct fi_fault *fault)
{
    struct edit edit;
    bool ok = edit_begin(&edit, directory, user, fault) && cut_lines(&edit.old, id, fault);

    if (ok && edit.old.text != NULL) {
        const struct fi_span kept = fi_file_span(&edit.old);
        ok = kept.length == 0
                 ? fi_atomic_remove(&edit.locked.directory, user, fault)
                 : fi_atomic_write(&edit.locked.directory, user, 0644, &kept, 1, fault);
    }
    edit_end(&edit);
    return ok;
}
