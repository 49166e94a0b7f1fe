#include "pam_facein/cli/sealed/spare.h"

#include <sodium.h>
#include <string.h>

#include "pam_facein/cli/sealed/backups.h"
#include "pam_facein/cli/ui/terminal.h"

#define LABEL "spare"
#define LABELLED_CHARACTERS 12

static void name_half(char name[static SECRET_NAME_MAX + 1], const struct fi_credential *spare)
{
    name[0] = '\0';
    fi_append(name, SECRET_NAME_MAX + 1, SECRET_RESERVED "/spare-%s",
              fi_key_id_text(&spare->id).text);
}

static bool parse_half(struct age_identities *pairs, const struct secret *half,
                       struct fi_fault *fault)
{
    struct fi_lines lines = fi_lines_over((struct fi_span){half->text, half->length});
    struct fi_span line;

    for (pairs->count = 0; pairs->count < FI_COUNT(pairs->items) && fi_lines_next(&lines, &line);) {
        if (!age_identity_parse(&pairs->items[pairs->count++], line, fault))
            return false;
    }
    return true;
}

static bool open_half(struct spare *spare, struct store *store, const struct fi_credentials *spares,
                      const struct fi_credential *credential, struct fi_fault *fault)
{
    char name[SECRET_NAME_MAX + 1];
    struct entry entry = {0};
    struct age_seal seal;
    struct secret half;

    spare->credential = *credential;
    name_half(name, credential);
    const bool ok = entry_read(&entry, store, name, fault) &&
                    entry_open(&half, &seal, store, &entry, spares, NULL, fault) &&
                    parse_half(&spare->pairs, &half, fault);
    secret_wipe(&half);
    sodium_memzero(&seal, sizeof seal);
    entry_free(&entry);
    return ok;
}

bool spare_open(struct spare *spare, struct store *store, const struct fi_credentials *spares,
                struct fi_fault *fault)
{
    const struct fi_credential *attached = holder_find(spares);

    if (attached == NULL && holder_await("Plug in your spare key"))
        attached = holder_find(spares);
    if (attached != NULL)
        return open_half(spare, store, spares, attached, fault);
    /* Some keys own to a credential only once they have the PIN. */
    for (size_t i = 0; i < spares->count; i++) {
        if (open_half(spare, store, spares, &spares->items[i], fault))
            return true;
        if (fault->reason != FI_FOREIGN_KEY && fault->reason != FI_NO_KEY)
            return false;
    }
    return fi_failf(fault, FI_NO_KEY,
                    "no spare key of yours is attached; plug one in, or give --paper");
}

/* The half comes first, so that no spare is ever listed without it. */
static bool keep_half(struct store *store, const struct spare *spare, struct fi_fault *fault)
{
    struct secret half = {0};
    struct age_text text;
    bool ok = true;

    name_half(half.name, &spare->credential);
    for (size_t i = 0; ok && i < spare->pairs.count; i++) {
        age_identity_format(&text, &spare->pairs.items[i]);
        ok = secret_add(&half, fi_span_of(text.text), fault) &&
             secret_add(&half, fi_span_of("\n"), fault);
    }
    ok = ok && entry_seal(store, &half, &spare->credential, &(struct age_recipients){0}, fault) &&
         shelf_add_key(store, SHELF_SPARES, &spare->credential, fault);
    secret_wipe(&half);
    sodium_memzero(&text, sizeof text);
    return ok;
}

/*
 * Root never records a pair that was found in the store. With one stolen touch of the daily key, a
 * process can list that key as a spare and seal a half of its own, which would get every entry.
 * Older pairs stay, for what was sealed to them.
 */
bool spare_recipient(struct age_recipient *recipient, struct spare *spare, struct store *store,
                     struct fi_fault *fault)
{
    struct age_identities *const pairs = &spare->pairs;
    char label[FI_LABEL_MAX + 1] = "";

    for (size_t i = 0; i < pairs->count; i++) {
        *recipient = pairs->items[i].recipient;
        if (backups_include(&store->backups, recipient))
            return true;
    }
    if (pairs->count == FI_COUNT(pairs->items))
        return fi_failf(fault, FI_BAD_INPUT,
                        "this spare has been added %zu times, which is the limit; add another key, "
                        "or an age1... recipient",
                        pairs->count);
    memmove(&pairs->items[1], &pairs->items[0], pairs->count++ * sizeof pairs->items[0]);
    if (!age_identity_make(&pairs->items[0]))
        return fi_fail(fault, FI_SYSTEM_ERROR);
    *recipient = pairs->items[0].recipient;
    fi_append(label, sizeof label, LABEL "-%.*s", LABELLED_CHARACTERS,
              age_recipient_text(recipient).text);
    return fi_credential_set_label(&spare->credential, fi_span_of(label), fault) &&
           keep_half(store, spare, fault);
}

static bool make_or_open(struct spare *spare, struct store *store,
                         const struct fi_credentials *spares, const struct fi_credentials *existing,
                         struct fi_fault *fault)
{
    if (holder_create(&store->holder, &spare->credential, store->account.name, LABEL, existing,
                      fault))
        return true;
    if (fault->reason != FI_ALREADY_ENROLLED)
        return false;
    const struct fi_credential *const known = holder_find(spares);
    if (known != NULL)
        return open_half(spare, store, spares, known, fault);
    return fi_failf(fault, FI_ALREADY_ENROLLED,
                    "the attached key is your daily one, and cannot be its own backup; plug in "
                    "another, or give an age1... recipient");
}

bool spare_add(struct age_recipient *recipient, struct store *store, struct fi_fault *fault)
{
    struct fi_credentials spares = {0}, existing = {0};
    struct spare spare = {0};
    bool ok = shelf_keys(&spares, store, SHELF_SPARES, fault) &&
              shelf_keys(&existing, store, SHELF_SPARES, fault) &&
              fi_credentials_add(&existing, &store->daily.items[0], fault);

    /* Which key is the daily one stands in a file that any process can change. */
    terminal_tell("One touch of a spare opens every entry. Touch only the key that you will lock "
                  "away, and not your daily one.");
    if (ok && !make_or_open(&spare, store, &spares, &existing, fault))
        ok = fault->reason == FI_ALREADY_ENROLLED && holder_await("Plug in the spare key") &&
             make_or_open(&spare, store, &spares, &existing, fault);
    ok = ok && spare_recipient(recipient, &spare, store, fault);
    sodium_memzero(&spare, sizeof spare);
    fi_credentials_free(&spares);
    fi_credentials_free(&existing);
    return ok;
}
