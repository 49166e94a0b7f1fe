#include "pam_facein/cli/import/user_file.h"

#include <stdlib.h>
#include <string.h>

#include "common/registry/registry.h"

bool user_file_read(struct user_file *user_file, const struct fi_directory *registry,
                    const char *user, struct fi_fault *fault)
{
    struct fi_damage damage = {0};

    return fi_trusted_read_in(&user_file->file, registry, user, FI_CREDENTIAL_FILE_MAX, fault) &&
           fi_credentials_parse(&user_file->credentials, fi_file_span(&user_file->file), user,
                                &damage, fault);
}

void user_file_free(struct user_file *user_file)
{
    fi_file_free(&user_file->file);
    fi_credentials_free(&user_file->credentials);
    user_file->changed = false;
}

static bool has_handle(const struct fi_credential *credential)
{
    return credential->handle_length > 0 || credential->resident;
}

static bool strengthen(struct fi_credential *stored, const struct fi_credential *offered,
                       bool correct_rp_id)
{
    const bool verifies = offered->always_verify && !stored->always_verify;
    const bool ends_sooner =
        offered->expires != 0 && (stored->expires == 0 || offered->expires < stored->expires);
    const bool same_rp_id = strcmp(stored->rp_id, offered->rp_id) == 0;
    const bool gains_handle = same_rp_id && has_handle(offered) && !has_handle(stored);
    const bool moves = correct_rp_id && !same_rp_id;

    stored->always_verify |= verifies;
    if (ends_sooner)
        stored->expires = offered->expires;
    if (gains_handle) {
        memcpy(stored->handle, offered->handle, sizeof stored->handle);
        stored->handle_length = offered->handle_length;
        stored->resident = offered->resident;
    }
    if (moves)
        memcpy(stored->rp_id, offered->rp_id, sizeof stored->rp_id);
    return verifies || ends_sooner || gains_handle || moves;
}

enum merge_effect user_file_plan(const struct user_file *user_file,
                                 struct fi_credential *credential, bool correct_rp_id)
{
    const struct fi_credential *const twin =
        fi_credentials_find(&user_file->credentials, &credential->id);
    const struct fi_credential offered = *credential;

    if (twin == NULL) {
        fi_credential_unique_label(credential, &user_file->credentials);
        return MERGE_ADD;
    }
    *credential = *twin;
    return strengthen(credential, &offered, correct_rp_id) ? MERGE_UPDATE : MERGE_NOTHING;
}

/* The first sound line that holds the key, with its ending; if none, the empty end of the file. */
static struct fi_span line_of(struct fi_span text, const struct fi_key_id *id, bool present)
{
    struct fi_lines lines = fi_lines_over(text);
    struct fi_credential credential;
    struct fi_fault ignored;
    struct fi_span line;

    while (present && fi_lines_next(&lines, &line)) {
        if (fi_credential_parse(&credential, line, &ignored) && fi_key_id_equal(&credential.id, id))
            return lines.raw;
    }
    return (struct fi_span){text.text + text.length, 0};
}

static bool splice(struct fi_file *spliced, struct fi_span text, struct fi_span old,
                   const char *line, struct fi_fault *fault)
{
    const size_t before = (size_t)(old.text - text.text);
    const bool unfinished = old.length == 0 && before > 0 && text.text[before - 1] != '\n';
    const size_t size = text.length + strlen(line) + sizeof "\n\n";

    if (size > FI_CREDENTIAL_FILE_MAX)
        return fi_failf(fault, FI_BAD_INPUT,
                        "the user's file would pass its limit of %zu KiB; shorten it",
                        FI_CREDENTIAL_FILE_MAX / 1024);
    spliced->text = calloc(size, 1);
    if (spliced->text == NULL)
        return fi_fail(fault, FI_NO_MEMORY);
    struct fi_writer out = fi_writer_over(spliced->text, size);
    fi_write_raw(&out, text.text, before);
    fi_write_raw(&out, "\n", unfinished ? 1 : 0);
    fi_write_raw(&out, line, strlen(line));
    fi_write_raw(&out, "\n", 1);
    fi_write_raw(&out, old.text + old.length, text.length - before - old.length);
    spliced->length = out.length;
    return true;
}

/* Changing the first of two lines could let it shadow the other's restrictions, or miss the other.
 */
static bool is_repeated(const struct fi_credentials *list, const struct fi_key_id *id)
{
    size_t copies = 0;

    for (size_t i = 0; i < list->count; i++)
        copies += fi_key_id_equal(&list->items[i].id, id);
    return copies > 1;
}

bool user_file_put(struct user_file *user_file, const struct fi_credential *credential,
                   struct fi_fault *fault)
{
    struct fi_credentials *const list = &user_file->credentials;
    const struct fi_credential *const twin = fi_credentials_find(list, &credential->id);
    const struct fi_span text = fi_file_span(&user_file->file);
    char line[FI_CREDENTIAL_LINE_SIZE];
    struct fi_file spliced = {0};

    if (is_repeated(list, &credential->id))
        return fi_failf(fault, FI_BAD_INPUT,
                        "the user's registry file has key %s on several lines; keep one",
                        fi_key_id_text(&credential->id).text);
    if (!fi_credential_format(credential, line))
        return fi_failf(fault, FI_BAD_INPUT, "the credential is too long to store");
    if (!splice(&spliced, text, line_of(text, &credential->id, twin != NULL), line, fault) ||
        (twin == NULL && !fi_credentials_add(list, credential, fault))) {
        fi_file_free(&spliced);
        return false;
    }
    if (twin != NULL)
        list->items[twin - list->items] = *credential;
    fi_file_free(&user_file->file);
    user_file->file = spliced;
    user_file->changed = true;
    return true;
}
