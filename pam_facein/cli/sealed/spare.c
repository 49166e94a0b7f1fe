#include "pam_facein/cli/sealed/spare.h"

#include <sodium.h>

#define LABELLED_CHARACTERS 12

static void name_half(char name[static SECRET_NAME_MAX + 1], const struct fi_credential *spare)
{
    name[0] = '\0';
    fi_append(name, SECRET_NAME_MAX + 1, SECRET_RESERVED "/spare-%s",
              fi_key_id_text(&spare->id).text);
}

static bool open_half(struct age_identity *identity, struct store *store,
                      const struct fi_credentials *spares, const struct fi_credential *spare,
                      struct fi_fault *fault)
{
    char name[SECRET_NAME_MAX + 1];
    struct entry entry = {0};
    struct age_seal seal;
    struct secret half;

    name_half(name, spare);
    const bool ok = entry_read(&entry, store, name, fault) &&
                    entry_open(&half, &seal, store, &entry, spares, NULL, fault) &&
                    age_identity_parse(identity, (struct fi_span){half.text, half.length}, fault);
    secret_wipe(&half);
    sodium_memzero(&seal, sizeof seal);
    entry_free(&entry);
    return ok;
}

bool spare_open(struct age_identity *identity, struct store *store,
                const struct fi_credentials *spares, struct fi_fault *fault)
{
    const struct fi_credential *attached = holder_find(spares);

    if (attached == NULL && holder_await("Plug in your spare key"))
        attached = holder_find(spares);
    if (attached != NULL)
        return open_half(identity, store, spares, attached, fault);
    /* Some keys own to a credential only once they have the PIN. */
    for (size_t i = 0; i < spares->count; i++) {
        if (open_half(identity, store, spares, &spares->items[i], fault))
            return true;
        if (fault->reason != FI_FOREIGN_KEY && fault->reason != FI_NO_KEY)
            return false;
    }
    return fi_failf(fault, FI_NO_KEY,
                    "no spare key of yours is attached; plug one in, or give --paper");
}

/* The half comes first, so that no spare is ever listed without it. */
static bool keep_half(struct store *store, const struct fi_credential *spare,
                      const struct age_identity *identity, struct fi_fault *fault)
{
    struct secret half = {0};
    struct age_text text;

    name_half(half.name, spare);
    age_identity_format(&text, identity);
    const bool ok = secret_add(&half, fi_span_of(text.text), fault) &&
                    secret_add(&half, fi_span_of("\n"), fault) &&
                    entry_seal(store, &half, spare, &(struct age_recipients){0}, fault) &&
                    shelf_add_key(store, SHELF_SPARES, spare, fault);
    secret_wipe(&half);
    sodium_memzero(&text, sizeof text);
    return ok;
}

/* A known spare's public key comes from its sealed half, since any process can change a file. */
static bool make_or_open(struct age_identity *identity, struct store *store,
                         const struct fi_credentials *spares, const struct fi_credentials *existing,
                         struct fi_fault *fault)
{
    char label[FI_LABEL_MAX + 1] = "";
    struct fi_credential made;

    if (!age_identity_make(identity))
        return fi_fail(fault, FI_SYSTEM_ERROR);
    fi_append(label, sizeof label, "spare-%.*s", LABELLED_CHARACTERS,
              age_recipient_text(&identity->recipient).text);
    if (holder_create(&store->holder, &made, store->account.name, label, existing, fault))
        return keep_half(store, &made, identity, fault);
    if (fault->reason != FI_ALREADY_ENROLLED)
        return false;
    const struct fi_credential *const known = holder_find(spares);
    if (known != NULL)
        return open_half(identity, store, spares, known, fault);
    return fi_failf(fault, FI_ALREADY_ENROLLED,
                    "the attached key is your daily one, and cannot be its own backup; plug in "
                    "another, or give an age1... recipient");
}

bool spare_add(struct age_recipient *recipient, struct store *store, struct fi_fault *fault)
{
    struct fi_credentials spares = {0}, existing = {0};
    struct age_identity identity = {0};
    bool ok = shelf_keys(&spares, store, SHELF_SPARES, fault) &&
              shelf_keys(&existing, store, SHELF_SPARES, fault) &&
              fi_credentials_add(&existing, &store->daily.items[0], fault);

    if (ok && !make_or_open(&identity, store, &spares, &existing, fault))
        ok = fault->reason == FI_ALREADY_ENROLLED && holder_await("Plug in the spare key") &&
             make_or_open(&identity, store, &spares, &existing, fault);
    *recipient = identity.recipient;
    sodium_memzero(&identity, sizeof identity);
    fi_credentials_free(&spares);
    fi_credentials_free(&existing);
    return ok;
}
