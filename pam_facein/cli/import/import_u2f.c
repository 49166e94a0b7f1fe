/* pam_u2f's authfiles: "USER:CREDENTIAL[:CREDENTIAL]...". What pam_u2f ignores is left out. */
#include <string.h>

#include "common/registry/registry.h"
#include "pam_facein/cli/import/import_format.h"
#include "pam_facein/cli/import/line_index.h"
#include "pam_facein/cli/import/u2f_context.h"
#include "pam_facein/cli/import/u2f_entry.h"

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
    }
    if (place.entry == 0)
        importer_skip(importer, place, "the line has no credential");
    return true;
}

/* The name is not quoted, since on a line that is no authfile's it may be a secret. */
static bool read_name(char user[static FI_USER_MAX + 1], struct fi_span name,
                      struct fi_fault *cause)
{
    if (fi_span_copy(name, user, FI_USER_MAX + 1) && fi_registry_name_valid(user, cause))
        return true;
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
