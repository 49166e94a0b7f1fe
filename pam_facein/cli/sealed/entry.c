/* Opening and writing one entry's file. */
#include <sodium.h>
#include <string.h>

#include "common/base/escape.h"
#include "common/base/random.h"
#include "pam_facein/cli/sealed/own_file.h"
#include "pam_facein/cli/sealed/shelf.h"

static bool failed(struct fi_fault *fault, const char *verb, const char *name)
{
    return fi_fail_at(fault, "cannot %s %s", verb, name);
}

bool entry_read(struct entry *entry, const struct store *store, const char *name,
                struct fi_fault *fault)
{
    const struct fi_path path = shelf_path(store, name, SECRET_SUFFIX);

    entry->name = name;
    return (own_file_read(&entry->text, path.text, AGE_FILE_MAX, fault) &&
            (entry->text.text != NULL ||
             fi_failf(fault, FI_FILE_UNREADABLE, "%s is missing", fi_shown(path.text).text)) &&
            age_parse(&entry->age, fi_file_span(&entry->text), fault)) ||
           failed(fault, "open", name);
}

void entry_free(struct entry *entry)
{
    fi_file_free(&entry->text);
}

/* Another program's file has no marks. */
const struct fi_credential *entry_credential(const struct entry *entry,
                                             const struct fi_credentials *credentials)
{
    if (!entry->age.has_prf || credentials->count == 0)
        return NULL;
    return entry->age.marks.present ? fi_credentials_find(credentials, &entry->age.marks.key)
                                    : &credentials->items[0];
}

static bool decrypt(struct secret *secret, const struct entry *entry,
                    const struct age_file_key *key, struct fi_fault *fault)
{
    char text[AGE_PLAINTEXT_MAX];
    struct fi_writer plaintext = fi_writer_over(text, sizeof text);
    const bool ok =
        age_decrypt(&plaintext, &entry->age, key, fault) &&
        secret_read(secret, entry->name, (struct fi_span){text, plaintext.length}, fault);

    sodium_memzero(text, plaintext.length);
    return ok;
}

bool entry_unseal(struct secret *secret, struct age_seal *seal, const struct entry *entry,
                  struct fi_fault *fault)
{
    if (!age_unwrap_prf(&seal->file_key, &entry->age, &seal->wrapping))
        return holder_misfit(fault);
    return decrypt(secret, entry, &seal->file_key, fault);
}

bool entry_open(struct secret *secret, struct age_seal *seal, struct store *store,
                const struct entry *entry, const struct fi_credentials *credentials,
                const char *command, struct fi_fault *fault)
{
    const struct fi_credential *const credential = entry_credential(entry, credentials);
    const struct errand errand = {"opening", entry->name, command};

    memcpy(seal->nonce, entry->age.nonce, AGE_NONCE_SIZE);
    if (credential == NULL)
        fi_failf(fault, FI_UNKNOWN_KEY,
                 "it is sealed to no key that %s names; put back the file that was with it, or run "
                 "'facein secret restore'",
                 fi_shown(shelf_path(store, SHELF_DAILY, "").text).text);
    else if (holder_derive(&store->holder, seal, credential, &errand, fault) &&
             entry_unseal(secret, seal, entry, fault))
        return true;
    return failed(fault, "open", entry->name);
}

bool entry_recover(struct secret *secret, const struct entry *entry,
                   const struct age_identities *backup, struct fi_fault *fault)
{
    struct age_file_key key;
    bool found = false;

    for (size_t i = 0; !found && i < backup->count; i++)
        found = age_unwrap_x25519(&key, &entry->age, &backup->items[i]);
    const bool ok =
        (found || fi_failf(fault, FI_UNKNOWN_KEY, "it was not sealed to this backup")) &&
        decrypt(secret, entry, &key, fault);

    sodium_memzero(&key, sizeof key);
    return ok || failed(fault, "open", entry->name);
}

static bool read_back(const struct store *store, const struct secret *secret, struct age_seal seal,
                      struct fi_fault *fault)
{
    struct entry entry = {0};
    struct secret found;
    const bool ok = entry_read(&entry, store, secret->name, fault) &&
                    entry_unseal(&found, &seal, &entry, fault) &&
                    (secret_equal(&found, secret) ||
                     fi_failf(fault, FI_FILE_DAMAGED, "it reads back otherwise; check the disk"));

    secret_wipe(&found);
    sodium_memzero(&seal, sizeof seal);
    entry_free(&entry);
    return ok;
}

bool entry_write(const struct store *store, const struct secret *secret,
                 const struct age_seal *seal, const struct age_recipients *backups,
                 struct fi_fault *fault)
{
    const struct fi_path path = shelf_path(store, secret->name, SECRET_SUFFIX);
    uint8_t clear[AGE_PLAINTEXT_MAX];
    char text[AGE_FILE_MAX];
    struct fi_writer plaintext = fi_writer_over(clear, sizeof clear);
    struct fi_writer file = fi_writer_over(text, sizeof text);

    secret_write(&plaintext, secret);
    const bool made = !plaintext.failed &&
                      age_encrypt(&file, (struct fi_bytes){clear, plaintext.length}, seal, backups);
    sodium_memzero(clear, plaintext.length);
    return ((made || fi_fail(fault, FI_SYSTEM_ERROR)) && own_file_make_parents(path.text, fault) &&
            own_file_replace(path.text, 0600, (struct fi_span){text, file.length}, fault) &&
            read_back(store, secret, *seal, fault)) ||
           failed(fault, "seal", secret->name);
}

bool entry_seal(struct store *store, const struct secret *secret,
                const struct fi_credential *credential, const struct age_recipients *backups,
                struct fi_fault *fault)
{
    const struct errand errand = {"sealing", secret->name, NULL};
    struct age_seal seal;
    const bool derived = ((fi_random(seal.nonce, AGE_NONCE_SIZE) &&
                           fi_random(seal.file_key.bytes, AGE_FILE_KEY_SIZE)) ||
                          fi_fail(fault, FI_SYSTEM_ERROR)) &&
                         holder_derive(&store->holder, &seal, credential, &errand, fault);
    const bool ok = derived ? entry_write(store, secret, &seal, backups, fault)
                            : failed(fault, "seal", secret->name);

    sodium_memzero(&seal, sizeof seal);
    return ok;
}
