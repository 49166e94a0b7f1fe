/* What the store's own commands need of it beyond store.h: its files, one at a time. */
#ifndef FACEIN_CLI_SEALED_SHELF_H
#define FACEIN_CLI_SEALED_SHELF_H

#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/sealed/holder.h"
#include "pam_facein/cli/sealed/store.h"

#define SHELF_DAILY SECRET_RESERVED "/daily"
#define SHELF_SPARES SECRET_RESERVED "/spares"
#define SHELF_DAILY_LABEL "daily"
#define SHELF_KEYS_MAX 16
#define SHELF_ENTRIES_MAX 100000

struct store {
    struct account account;
    char directory[FI_PATH_SIZE - SECRET_NAME_MAX - sizeof "/" SECRET_SUFFIX];
    struct holder holder;
    int lock;
    /* shelf_load sets these. The first credential seals; earlier daily keys follow it. */
    struct fi_credentials daily;
    struct age_recipients backups;
};

/* An entry's file. Start from {0}. */
struct entry {
    const char *name;
    struct fi_file text;
    struct age_file age;
};

/* Start from {0}. */
struct names {
    char **items;
    size_t count;
};

struct fi_path shelf_path(const struct store *store, const char *name, const char *suffix);
/* Keeps other writers out until the store is closed. */
FI_CHECKED bool shelf_lock(struct store *store, struct fi_fault *fault);
/* Reads the daily credentials and the backups anew. */
FI_CHECKED bool shelf_load(struct store *store, struct fi_fault *fault);
/* In order. A directory that cannot be read is a failure. */
FI_CHECKED bool shelf_names(struct names *names, const struct store *store, struct fi_fault *fault);
void names_free(struct names *names);
/* Fails for an entry that is not there, naming one that is like it. */
FI_CHECKED bool shelf_require(const struct store *store, const char *name, struct fi_fault *fault);

/* The file is SHELF_DAILY or SHELF_SPARES. Adding puts the credential first. */
FI_CHECKED bool shelf_keys(struct fi_credentials *list, const struct store *store, const char *file,
                           struct fi_fault *fault);
FI_CHECKED bool shelf_add_key(const struct store *store, const char *file,
                              const struct fi_credential *credential, struct fi_fault *fault);

/* entry.c. Each failure names the entry. */
FI_CHECKED bool entry_read(struct entry *entry, const struct store *store, const char *name,
                           struct fi_fault *fault);
void entry_free(struct entry *entry);
/* Which of the credentials it was sealed to, or NULL. */
const struct fi_credential *entry_credential(const struct entry *entry,
                                             const struct fi_credentials *credentials);
/* With the seal's wrapping key, which gives it its file key. */
FI_CHECKED bool entry_unseal(struct secret *secret, struct age_seal *seal,
                             const struct entry *entry, struct fi_fault *fault);
/* For a touch. The seal that it gives can write the same text again with none. */
FI_CHECKED bool entry_open(struct secret *secret, struct age_seal *seal, struct store *store,
                           const struct entry *entry, const struct fi_credentials *credentials,
                           const char *command, struct fi_fault *fault);
FI_CHECKED bool entry_recover(struct secret *secret, const struct entry *entry,
                              const struct age_identities *backup, struct fi_fault *fault);
/* For a touch, with a new nonce. */
FI_CHECKED bool entry_seal(struct store *store, const struct secret *secret,
                           const struct fi_credential *credential,
                           const struct age_recipients *backups, struct fi_fault *fault);
/* Writes, flushes and reads back. */
FI_CHECKED bool entry_write(const struct store *store, const struct secret *secret,
                            const struct age_seal *seal, const struct age_recipients *backups,
                            struct fi_fault *fault);

#endif
