#include "common/registry/registry_edit.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "common/base/paths.h"
#include "common/system/atomic_file.h"

#define NUMBER_ROOM 4 /* "-" and up to three digits */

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

bool fi_credential_line_to_store(const struct fi_credential *credential,
                                 char line[static FI_CREDENTIAL_LINE_SIZE], struct fi_fault *fault)
{
    struct fi_credential read_back;

    if (!fi_credential_format(credential, line))
        return fi_failf(fault, FI_BAD_INPUT, "the credential is too long to store");
    /* A line that does not parse would be stored as damage, under a report of success. */
    return fi_credential_parse(&read_back, fi_span_of(line), fault);
}

/* Copies the text with each sound line that holds the key replaced by line. */
static bool copy_replacing(struct fi_writer *out, struct fi_span text, const struct fi_key_id *id,
                           const char *line, struct fi_fault *fault)
{
    struct fi_lines lines = fi_lines_over(text);
    const char *kept = text.text;
    struct fi_span old;

    while (fi_lines_next(&lines, &old)) {
        struct fi_credential credential;
        const bool sound = fi_credential_parse(&credential, old, fault);

        if (!sound && fault->reason != FI_BAD_INPUT)
            return false;
        if (sound && fi_key_id_equal(&credential.id, id)) {
            fi_write_raw(out, kept, (size_t)(lines.raw.text - kept));
            fi_write_raw(out, line, strlen(line));
            kept = lines.raw.text + lines.raw.length;
        }
    }
    fi_write_raw(out, kept, (size_t)(text.text + text.length - kept));
    return true;
}

/* Makes the new text: with the line, which has its ending, in place of the key's or else last. */
static bool rewrite(struct fi_file *made, const struct fi_user_file *old,
                    const struct fi_key_id *id, const char *line, struct fi_fault *fault)
{
    const struct fi_span text = fi_file_span(&old->file);
    const size_t size = text.length + strlen(line) + sizeof "\n";

    made->text = calloc(size, 1);
    if (made->text == NULL)
        return fi_fail(fault, FI_NO_MEMORY);
    struct fi_writer out = fi_writer_over(made->text, size);
    if (line[0] != '\0' && fi_credentials_find(&old->credentials, id) == NULL) {
        const bool unfinished = text.length > 0 && text.text[text.length - 1] != '\n';

        fi_write_raw(&out, text.text, text.length);
        fi_write_raw(&out, "\n", unfinished ? 1 : 0);
        fi_write_raw(&out, line, strlen(line));
    } else if (!copy_replacing(&out, text, id, line, fault)) {
        return false;
    }
    made->length = out.length;
    return (!out.failed && out.length <= FI_CREDENTIAL_FILE_MAX) ||
           fi_failf(fault, FI_BAD_INPUT,
                    "the user's file would pass its limit of %zu KiB; shorten it",
                    FI_CREDENTIAL_FILE_MAX / 1024);
}

/* Two lines for a key may have different restrictions, and one new line could lose either's. */
static bool is_repeated(const struct fi_credentials *list, const struct fi_key_id *id)
{
    size_t copies = 0;

    for (size_t i = 0; i < list->count; i++)
        copies += fi_key_id_equal(&list->items[i].id, id);
    return copies > 1;
}

bool fi_user_file_put(struct fi_user_file *user_file, const struct fi_credential *credential,
                      struct fi_fault *fault)
{
    struct fi_credentials *const list = &user_file->credentials;
    const struct fi_credential *const twin = fi_credentials_find(list, &credential->id);
    char line[FI_CREDENTIAL_LINE_SIZE + 1];
    struct fi_file made = {0};

    if (is_repeated(list, &credential->id))
        return fi_failf(fault, FI_BAD_INPUT,
                        "the user's registry file has key %s on several lines; keep one",
                        fi_key_id_text(&credential->id).text);
    if (!fi_credential_line_to_store(credential, line, fault))
        return false;
    fi_append(line, sizeof line, "\n");
    if (!rewrite(&made, user_file, &credential->id, line, fault) ||
        (twin == NULL && !fi_credentials_add(list, credential, fault))) {
        fi_file_free(&made);
        return false;
    }
    if (twin != NULL)
        list->items[twin - list->items] = *credential;
    fi_file_free(&user_file->file);
    user_file->file = made;
    return true;
}

struct edit {
    struct fi_locked_directory locked;
    struct fi_registry registry;
    struct fi_user_file user_file;
};

static bool edit_begin(struct edit *edit, const char *directory, const char *user,
                       struct fi_fault *fault)
{
    *edit = (struct edit){.registry.directory.fd = -1};
    return fi_directory_lock(&edit->locked, directory, FI_EDIT_LOCK_WAIT_MS, fault) &&
           fi_directory_open(&edit->registry.directory, directory, FI_ABSENT_FAILS, fault) &&
           fi_registry_read(&edit->registry, user, &edit->user_file, &(struct fi_damage){0}, fault);
}

static bool edit_save(const struct edit *edit, const char *user, const struct fi_file *file,
                      struct fi_fault *fault)
{
    const struct fi_span text = fi_file_span(file);

    return text.length == 0 ? fi_atomic_remove(&edit->locked.directory, user, fault)
                            : fi_atomic_write(&edit->locked.directory, user, 0644, &text, 1, fault);
}

static void edit_end(struct edit *edit)
{
    fi_user_file_free(&edit->user_file);
    fi_registry_close(&edit->registry);
    fi_directory_unlock(&edit->locked);
}

static bool admissible(const struct edit *edit, const struct fi_key_id *id, struct fi_fault *fault)
{
    const struct fi_credential *const twin = fi_credentials_find(&edit->user_file.credentials, id);

    if (fi_revoked_has(&edit->registry.revoked, id))
        return fi_failf(fault, FI_REVOKED, "credential %s has been revoked; make a new one",
                        fi_key_id_text(id).text);
    return twin == NULL || fi_failf(fault, FI_ALREADY_ENROLLED, "already registered as \"%s\"",
                                    fi_shown(twin->label).text);
}

bool fi_registry_add(const char *directory, const char *user, struct fi_credential *credential,
                     struct fi_fault *fault)
{
    struct edit edit;
    bool ok = edit_begin(&edit, directory, user, fault) &&
              fi_revoked_load(&edit.registry.revoked, fault) &&
              admissible(&edit, &credential->id, fault);

    if (ok) {
        fi_credential_unique_label(credential, &edit.user_file.credentials);
        ok = fi_user_file_put(&edit.user_file, credential, fault) &&
             edit_save(&edit, user, &edit.user_file.file, fault);
    }
    edit_end(&edit);
    return ok;
}

static struct fi_span label_word(struct fi_span line)
{
    struct fi_span word = {line.text, 0};

    while (fi_span_word(&line, &word)) {
        struct fi_span value = word;
        if (fi_span_skip_caseless(&value, "label="))
            break;
    }
    return word;
}

bool fi_lines_relabel(struct fi_file *made, struct fi_span text,
                      const struct fi_credential *relabelled, struct fi_fault *fault)
{
    char model[FI_CREDENTIAL_LINE_SIZE];
    struct fi_lines lines = fi_lines_over(text);
    const char *kept = text.text;
    struct fi_span line;

    if (!fi_credential_line_to_store(relabelled, model, fault))
        return false;
    made->text = calloc(FI_CREDENTIAL_FILE_MAX + 1, 1);
    if (made->text == NULL)
        return fi_fail(fault, FI_NO_MEMORY);
    const struct fi_span label = label_word(fi_span_of(model));
    struct fi_writer out = fi_writer_over(made->text, FI_CREDENTIAL_FILE_MAX);
    while (fi_lines_next(&lines, &line)) {
        struct fi_credential credential;

        if (!fi_credential_parse(&credential, line, fault) ||
            !fi_key_id_equal(&credential.id, &relabelled->id))
            continue;
        const struct fi_span old = label_word(line);
        fi_write_raw(&out, kept, (size_t)(old.text - kept));
        fi_write_raw(&out, label.text, label.length);
        kept = old.text + old.length;
    }
    if (kept == text.text)
        return fi_failf(fault, FI_BAD_INPUT, "the key's line has gone meanwhile");
    fi_write_raw(&out, kept, (size_t)(text.text + text.length - kept));
    made->length = out.length;
    return !out.failed ||
           fi_failf(fault, FI_BAD_INPUT, "the file would pass its limit of %zu KiB; shorten it",
                    FI_CREDENTIAL_FILE_MAX / 1024);
}

bool fi_registry_relabel(const char *directory, const char *user,
                         bool (*choose)(void *context, const struct fi_credentials *list,
                                        struct fi_credential *relabelled, struct fi_fault *fault),
                         void *context, struct fi_fault *fault)
{
    struct edit edit;
    struct fi_credential relabelled;
    struct fi_file made = {0};
    const bool ok =
        edit_begin(&edit, directory, user, fault) &&
        choose(context, &edit.user_file.credentials, &relabelled, fault) &&
        fi_lines_relabel(&made, fi_file_span(&edit.user_file.file), &relabelled, fault) &&
        edit_save(&edit, user, &made, fault);

    fi_file_free(&made);
    edit_end(&edit);
    return ok;
}

/* A full disk has no room for a new file, but a line of the old one can become a comment. */
static bool strike_out(const struct edit *edit, const char *user, const struct fi_key_id *id,
                       struct fi_fault *fault)
{
    const struct fi_span text = fi_file_span(&edit->user_file.file);
    struct fi_lines lines = fi_lines_over(text);
    struct fi_span line;

    while (fi_lines_next(&lines, &line)) {
        struct fi_credential credential;
        const bool sound = fi_credential_parse(&credential, line, fault);

        if (!sound && fault->reason != FI_BAD_INPUT)
            return false;
        if (sound && fi_key_id_equal(id, &credential.id) &&
            !fi_write_in_place(&edit->locked.directory, user, (size_t)(line.text - text.text),
                               fi_span_of("#"), fault))
            return false;
    }
    return true;
}

bool fi_registry_remove(const char *directory, const char *user, const struct fi_key_id *id,
                        struct fi_fault *fault)
{
    struct edit edit;
    struct fi_file kept = {0};
    const bool ok =
        edit_begin(&edit, directory, user, fault) &&
        rewrite(&kept, &edit.user_file, id, "", fault) &&
        (kept.length == edit.user_file.file.length || edit_save(&edit, user, &kept, fault) ||
         (fault->reason == FI_FILE_UNWRITABLE && strike_out(&edit, user, id, fault)));

    fi_file_free(&kept);
    edit_end(&edit);
    return ok;
}

struct search {
    struct fi_key_id_text id;
    bool found;
};

static bool note_match(void *context, const char *digits)
{
    struct search *const search = context;

    search->found |=
        fi_span_is_caseless((struct fi_span){digits, FI_KEY_ID_DIGITS}, search->id.text);
    return true;
}

/* A damaged list takes the id all the same, so that mending it does not bring the key back. */
static bool lists(const struct fi_file *list, const struct fi_key_id *id)
{
    struct search search = {fi_key_id_text(id), false};
    struct fi_fault ignored;

    return fi_revoked_scan_text(&(struct fi_revoked_scan){note_match, &search, 0},
                                fi_file_span(list), &ignored) &&
           search.found;
}

/* The last block of a file on a full disk usually has room for one more line. */
static bool append_in_place(const struct fi_directory *directory, const struct fi_file *old,
                            const struct fi_key_id *id)
{
    char line[FI_KEY_ID_DIGITS + sizeof "\n\n"] = "";
    struct fi_fault ignored;

    fi_append(line, sizeof line, "%s%s\n",
              old->length > 0 && old->text[old->length - 1] != '\n' ? "\n" : "",
              fi_key_id_text(id).text);
    return old->length + strlen(line) <= FI_REVOKED_FILE_MAX &&
           fi_write_in_place(directory, FI_REVOKED_NAME, old->length, fi_span_of(line), &ignored);
}

bool fi_revoked_add(const struct fi_key_id *id, const char *note, struct fi_fault *fault)
{
    struct fi_locked_directory locked;
    struct fi_file old = {0};
    char line[256] = "";

    fi_append(line, sizeof line, "%s # %s %s\n", fi_key_id_text(id).text,
              fi_date_text(fi_date_today()).text, fi_shown(note).text);
    const bool ok =
        fi_directory_lock(&locked, FI_ETC_DIRECTORY, FI_EDIT_LOCK_WAIT_MS, fault) &&
        fi_trusted_read_in(&old, &locked.directory, FI_REVOKED_NAME, FI_REVOKED_FILE_MAX, fault) &&
        (lists(&old, id) ||
         fi_atomic_append(&locked.directory, FI_REVOKED_NAME, &old, fi_span_of(line),
                          FI_REVOKED_FILE_MAX, fault) ||
         (fault->reason == FI_FILE_UNWRITABLE && append_in_place(&locked.directory, &old, id)));
    fi_file_free(&old);
    fi_directory_unlock(&locked);
    return ok;
}
