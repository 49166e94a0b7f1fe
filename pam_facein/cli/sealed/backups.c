#include "pam_facein/cli/sealed/backups.h"

#include <string.h>

#include "common/base/escape.h"
#include "common/registry/registry.h"
#include "common/system/atomic_file.h"
#include "pam_facein/cli/machine/audit.h"
#include "pam_facein/cli/stack/buffer.h"

#define HEADING "# facein-backups 1\n"
#define FILE_MAX ((size_t)16 * 1024)
#define LOCK_MS 10000

static bool is_same(const struct age_recipient *a, const struct age_recipient *b)
{
    return memcmp(a->bytes, b->bytes, AGE_KEY_SIZE) == 0;
}

bool backups_include(const struct age_recipients *backups, const struct age_recipient *recipient)
{
    for (size_t i = 0; i < backups->count; i++) {
        if (is_same(&backups->items[i], recipient))
            return true;
    }
    return false;
}

static bool add(struct age_recipients *backups, const struct age_recipient *recipient,
                struct fi_fault *fault)
{
    if (backups_include(backups, recipient))
        return true;
    if (backups->count == AGE_RECIPIENTS_MAX)
        return fi_failf(fault, FI_BAD_INPUT, "a user can have %d backups; remove one first",
                        AGE_RECIPIENTS_MAX);
    backups->items[backups->count++] = *recipient;
    return true;
}

bool backups_parse(struct age_recipients *backups, struct fi_span text, const char *path,
                   struct fi_fault *fault)
{
    struct fi_lines lines = fi_lines_over(text);
    struct age_recipient recipient;
    struct fi_span line;

    backups->count = 0;
    while (fi_lines_next(&lines, &line)) {
        if (!age_recipient_parse(&recipient, line, fault) || !add(backups, &recipient, fault))
            return fi_fail_at(fault, "%s:%zu", fi_shown(path).text, lines.number);
    }
    return true;
}

static bool load(struct age_recipients *backups, struct fi_file *file, const char *user,
                 struct fi_fault *fault)
{
    const struct fi_path path = fi_path_in(BACKUPS_DIRECTORY, user);

    return fi_registry_name_valid(user, fault) &&
           fi_trusted_read(file, path.text, FILE_MAX, fault) &&
           backups_parse(backups, fi_file_span(file), path.text, fault);
}

bool backups_read(struct age_recipients *backups, const char *user, struct fi_fault *fault)
{
    struct fi_file file = {0};
    const bool ok = load(backups, &file, user, fault);

    fi_file_free(&file);
    return ok;
}

/* An administrator's comments stay. */
static void copy_without(struct buffer *out, struct fi_span text,
                         const struct age_recipient *unwanted)
{
    struct fi_lines lines = fi_lines_over(text);
    const char *kept = text.text;
    struct age_recipient recipient;
    struct fi_fault ignored;
    struct fi_span line;

    while (fi_lines_next(&lines, &line)) {
        if (age_recipient_parse(&recipient, line, &ignored) && is_same(&recipient, unwanted)) {
            buffer_add(out, (struct fi_span){kept, (size_t)(lines.raw.text - kept)});
            kept = lines.rest.text;
        }
    }
    buffer_add(out, (struct fi_span){kept, (size_t)(text.text + text.length - kept)});
}

static bool remove_line(const struct fi_directory *directory, const char *user,
                        const struct fi_file *old, const struct age_recipient *recipient,
                        struct fi_fault *fault)
{
    struct buffer buffer = {0};
    struct fi_file new = {0};

    copy_without(&buffer, fi_file_span(old), recipient);
    const bool ok =
        buffer_finish(&buffer, &new, fault) &&
        fi_atomic_write(directory, user, 0644, &(struct fi_span){new.text, new.length}, 1, fault);
    fi_file_free(&new);
    return ok;
}

static bool add_line(const struct fi_directory *directory, const char *user,
                     const struct fi_file *old, const struct age_recipient *recipient,
                     struct fi_fault *fault)
{
    char lines[sizeof HEADING + sizeof(struct age_text)] = "";

    fi_append(lines, sizeof lines, "%s%s\n", old->length == 0 ? HEADING : "",
              age_recipient_text(recipient).text);
    return fi_atomic_append(directory, user, old, fi_span_of(lines), FILE_MAX, fault);
}

bool backups_change(const char *user, const struct age_recipient *recipient, bool wanted,
                    struct fi_fault *fault)
{
    const struct age_text text = age_recipient_text(recipient);
    struct fi_locked_directory locked;
    struct age_recipients backups;
    struct fi_file old = {0};
    bool ok = fi_directory_lock(&locked, BACKUPS_DIRECTORY, LOCK_MS, fault) &&
              load(&backups, &old, user, fault);

    if (ok && backups_include(&backups, recipient) != wanted) {
        ok = wanted ? add(&backups, recipient, fault) &&
                          add_line(&locked.directory, user, &old, recipient, fault)
                    : remove_line(&locked.directory, user, &old, recipient, fault);
        if (ok)
            cli_audit(wanted ? "backup-added" : "backup-removed",
                      (const char *const[]){"user", user, "recipient", text.text, NULL});
    }
    fi_file_free(&old);
    fi_directory_unlock(&locked);
    return ok;
}
