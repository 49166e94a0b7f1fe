/* pam_u2f's authfiles: "USER:CREDENTIAL[:CREDENTIAL]...". What pam_u2f ignores is left out. */
#include <string.h>

#include "common/base/encoding.h"
#include "common/formats/passkey.h"
#include "common/registry/registry.h"
#include "pam_facein/cli/import/import_format.h"
#include "pam_facein/cli/import/line_index.h"
#include "pam_facein/cli/import/u2f_context.h"
#include "pam_facein/cli/machine/roster.h"

#define KEY_TEXT_MIN 40

/* Of a user's lines, the last of the highest rank counts. */
enum rank {
    RANK_PADDED, /* blanks around the name hide it from pam_u2f, so it must not beat a clean line */
    RANK_CLEAN,
    RANK_BROKEN, /* pam_u2f stops here, and admits the user with no key */
};

struct authfile {
    struct importer *importer;
    struct u2f_context context;
    struct line_index index;
};

/* Takes the next field, trimmed. Empty ones collapse, as they do for pam_u2f. */
static bool u2f_field(struct fi_span *rest, char separator, struct fi_span *field)
{
    *field = fi_span_of("");
    while (field->length == 0 && rest->length > 0) {
        fi_span_split(rest, separator, field);
        *field = fi_span_trim(*field);
    }
    return field->length > 0;
}

/* Whether it has the two fields without which pam_u2f gives up on the user. */
static bool u2f_entry_whole(struct fi_span entry)
{
    struct fi_span handle;
    struct fi_span key;

    return u2f_field(&entry, ',', &handle) && u2f_field(&entry, ',', &key);
}

static bool mentions(struct fi_span text, const char *word)
{
    for (; text.length > 0; text.text++, text.length--) {
        if (fi_span_skip_caseless(&text, word))
            return true;
    }
    return false;
}

static bool read_handle(struct fi_credential *credential, struct fi_span text, bool old,
                        struct fi_fault *fault)
{
    struct fi_writer handle = fi_writer_over(credential->handle, sizeof credential->handle);

    credential->resident = !old && fi_span_is_caseless(text, "*");
    if (!credential->resident && !fi_base64_decode(&handle, text, FI_BASE64_PADDED) &&
        !(old && fi_base64_decode(&handle, text, FI_BASE64_URL)))
        return fi_failf(fault, FI_BAD_INPUT,
                        "the key handle is not base64 of 1 to %d bytes; restore the line",
                        FI_HANDLE_MAX);
    credential->handle_length = handle.length;
    return true;
}

static bool read_old_key(struct fi_credential *credential, struct fi_span text,
                         struct fi_fault *fault)
{
    uint8_t point[FI_POINT_MAX];

    if (!fi_hex_decode(point, sizeof point, text))
        return fi_failf(fault, FI_BAD_INPUT,
                        "it has no type, and its key is not the old format's 130 hexadecimal "
                        "digits; restore the line if it was cut short");
    return fi_credential_set_key(credential, &fi_es256, (struct fi_bytes){point, sizeof point},
                                 fault);
}

static bool read_key(struct fi_credential *credential, struct fi_span text, struct fi_span type,
                     struct fi_fault *fault)
{
    const struct fi_suite *const suite = fi_suite_named(type);
    uint8_t bytes[FI_POINT_MAX];
    struct fi_writer key = fi_writer_over(bytes, sizeof bytes);

    if (suite == NULL)
        return fi_failf(fault, FI_BAD_INPUT,
                        "its type is %s, and FaceIn takes ES256 and EdDSA; run 'facein enroll' "
                        "with that key",
                        fi_span_is_caseless(type, "rs256") ? "RS256" : "unknown");
    if (!fi_base64_decode(&key, text, FI_BASE64_PADDED))
        return fi_failf(fault, FI_BAD_INPUT,
                        "the public key is not base64 of a key; restore the line");
    return fi_passkey_set_raw_key(credential, suite, (struct fi_bytes){bytes, key.length}, fault);
}

/* An entry is "HANDLE,KEY,TYPE,ATTRIBUTES", or the old "HANDLE,KEY". */
static bool u2f_entry_parse(struct fi_credential *credential, struct fi_span entry,
                            const struct u2f_setup *setup, struct fi_fault *fault)
{
    struct fi_span handle;
    struct fi_span key;
    struct fi_span type;

    memset(credential, 0, sizeof *credential);
    u2f_field(&entry, ',', &handle);
    u2f_field(&entry, ',', &key);
    const bool old = !u2f_field(&entry, ',', &type);
    credential->always_verify =
        setup->always_verify || mentions(entry, "+pin") || mentions(entry, "+verification");
    return (old ? read_old_key(credential, key, fault) : read_key(credential, key, type, fault)) &&
           read_handle(credential, handle, old, fault) &&
           fi_credential_set_rp_id(credential, fi_span_of(old ? setup->appid : setup->origin),
                                   fault) &&
           fi_credential_set_label(credential, fi_span_of("u2f"), fault);
}

static bool skip_attribute(struct fi_span *rest)
{
    *rest = fi_span_trim(*rest);
    return fi_span_skip_caseless(rest, "+presence") || fi_span_skip_caseless(rest, "+pin") ||
           fi_span_skip_caseless(rest, "+verification") || fi_span_skip_caseless(rest, ",");
}

/* pamu2fcfg may end without a newline, so the name that starts its next output joins this entry. */
static bool ends_in_a_name(struct fi_span entry)
{
    static const char *const types[] = {"es256", "es384", "eddsa", "rs256"};
    struct fi_span key;

    u2f_field(&entry, ',', &key);
    u2f_field(&entry, ',', &key);
    entry = fi_span_trim(entry);
    if (entry.length == 0)
        return key.length > (size_t)2 * FI_POINT_MAX;
    size_t type = 0;
    while (type < FI_COUNT(types) && !fi_span_skip_caseless(&entry, types[type]))
        type++;
    if (type == FI_COUNT(types))
        u2f_field(&entry, ',', &key);
    while (skip_attribute(&entry))
        continue;
    return entry.length > 0;
}

static bool recognises(struct fi_span line)
{
    struct fi_span user;
    struct fi_span field;

    return fi_span_split(&line, ':', &user) && u2f_field(&line, ',', &field) &&
           u2f_field(&line, ',', &field) && field.length >= KEY_TEXT_MIN &&
           memchr(field.text, ' ', field.length) == NULL;
}

static enum rank rank_of(const struct source *source, struct fi_span user, struct fi_span entries)
{
    const char after = user.text + user.length < entries.text ? user.text[user.length] : ':';
    struct fi_span raw = source->lines.raw;
    struct fi_span entry;

    if (source->lines.number == 1)
        fi_span_skip_caseless(&raw, "\xef\xbb\xbf");
    while (fi_span_skip_caseless(&raw, ":"))
        continue;
    if (raw.text != user.text || after != ':')
        return RANK_PADDED;
    while (u2f_field(&entries, ':', &entry)) {
        if (!u2f_entry_whole(entry))
            return RANK_BROKEN;
    }
    return RANK_CLEAN;
}

/* pam_u2f reads such a file as one line, so all but the first would come to life here. */
static bool has_true_lines(const struct source *source, struct fi_fault *fault)
{
    return source->bare_cr_line == 0 ||
           fi_failf(fault, FI_BAD_INPUT,
                    "%s: pam_u2f does not end a line at a carriage return alone; check the file "
                    "with 'cat -v', and save it with LF line ends",
                    source->name.text);
}

static bool index_lines(struct authfile *file, struct fi_fault *fault)
{
    struct source *const source = &file->importer->source;
    struct fi_span line;
    struct fi_span user;
    size_t count = 0;

    while (source_next(source, &line))
        count++;
    source_rewind(source);
    bool ok = source_finished(source, fault) && has_true_lines(source, fault) &&
              line_index_open(&file->index, count, fault);
    while (ok && source_next(source, &line)) {
        if (!u2f_field(&line, ':', &user))
            continue;
        const struct ranked_line ranked = {(uint32_t)source->lines.number,
                                           rank_of(source, user, line)};
        ok = line_index_put(&file->index, user, ranked, fault);
    }
    source_rewind(source);
    return ok && source_finished(source, fault);
}

static bool read_entries(const struct authfile *file, const char *user, struct fi_span entries,
                         struct fi_fault *fault)
{
    struct importer *const importer = file->importer;
    const struct u2f_setup *const setup = &file->context.setup;
    struct place place = {importer->source.lines.number, 0};
    struct fi_credential credential;
    struct fi_span entry;

    while (u2f_field(&entries, ':', &entry)) {
        if (++place.entry > setup->max_devices) {
            importer_skip(importer, place,
                          "pam_u2f ignores it and any after it, by its max_devices");
            break;
        }
        if (u2f_entry_parse(&credential, entry, setup, fault)) {
            if (!importer_offer(importer, place, user, &credential, fault))
                return false;
        } else if (fault->reason == FI_BAD_INPUT) {
            importer_skip(importer, place, fault->message);
        } else {
            return false;
        }
        if (ends_in_a_name(entry) && u2f_field(&entries, ':', &entry)) {
            place.entry++;
            importer_skip(importer, place,
                          "it and any after it may be another user's, as a name seems glued to the "
                          "one before; start a new line at that name");
            break;
        }
    }
    if (place.entry == 0)
        importer_skip(importer, place, "the line has no credential");
    return true;
}

/* The name is not quoted, since on a line that is no authfile's it may be a secret. */
static bool read_name(char user[static FI_USER_MAX + 1], struct fi_span name,
                      struct fi_fault *cause)
{
    struct roster_name account;

    if (fi_span_copy(name, user, FI_USER_MAX + 1) && fi_registry_name_valid(user, cause)) {
        roster_account_name(&account, user);
        memcpy(user, account.text, sizeof account.text);
        return fi_registry_name_valid(user, cause);
    }
    return fi_failf(cause, FI_BAD_INPUT,
                    "the line does not start with a user name that FaceIn can store; a further "
                    "key from 'pamu2fcfg -n' belongs at the end of its user's line");
}

static bool counts(const struct importer *importer, const char *user, struct ranked_line best,
                   struct fi_fault *cause)
{
    if (importer->user[0] != '\0' && strcmp(user, importer->user) != 0)
        return fi_failf(cause, FI_BAD_INPUT, "the line is not for %s, whose file this is",
                        fi_shown(importer->user).text);
    if (best.rank == RANK_BROKEN)
        return fi_failf(cause, FI_BAD_INPUT,
                        "a credential on line %u has no public key, so pam_u2f takes none of this "
                        "user's; mend that line",
                        best.number);
    return best.number == importer->source.lines.number ||
           fi_failf(cause, FI_BAD_INPUT,
                    "pam_u2f ignores it, as it uses only line %u for this user", best.number);
}

static bool read_line(const struct authfile *file, struct fi_span line, struct fi_fault *fault)
{
    struct importer *const importer = file->importer;
    const bool takes_one = importer->user[0] != '\0' && !importer->confined;
    char user[FI_USER_MAX + 1];
    struct ranked_line best;
    struct fi_span name;
    struct fi_fault cause;

    u2f_field(&line, ':', &name);
    const bool named = read_name(user, name, &cause);
    if (named && takes_one && strcmp(user, importer->user) != 0)
        return true;
    if (!line_index_get(&file->index, name, &best, fault))
        return false;
    if (named && counts(importer, user, best, &cause))
        return read_entries(file, user, line, fault);
    importer_skip(importer, (struct place){importer->source.lines.number, 0}, cause.message);
    return true;
}

static bool confine_to_owner(const struct authfile *file, struct fi_fault *fault)
{
    struct importer *const importer = file->importer;
    struct account owner;

    if (importer->confined || !u2f_context_owner(&file->context, importer, &owner))
        return true;
    if (importer->user[0] != '\0' && strcmp(importer->user, owner.name) != 0)
        return fi_failf(fault, FI_BAD_INPUT, "pam_u2f reads %s for %s alone; leave out --user",
                        importer->source.name.text, fi_shown(owner.name).text);
    memcpy(importer->user, owner.name, sizeof importer->user);
    importer->confined = true;
    return true;
}

static bool read_file(struct importer *importer, struct fi_fault *fault)
{
    struct authfile file = {.importer = importer, .index.fd = -1};
    struct fi_span line;
    bool ok = u2f_context_find(&file.context, importer, fault) && confine_to_owner(&file, fault) &&
              u2f_context_settle(&file.context, importer, fault) && index_lines(&file, fault);

    while (ok && source_next(&importer->source, &line))
        ok = read_line(&file, line, fault);
    line_index_close(&file.index);
    return ok;
}

const struct import_format import_u2f = {.name = "a pam_u2f authfile",
                                         .names_users = true,
                                         .recognises = recognises,
                                         .read_file = read_file};
