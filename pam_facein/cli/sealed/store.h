/* The sealed entries of whoever runs us; see facein-secret(1). */
#ifndef FACEIN_CLI_SEALED_STORE_H
#define FACEIN_CLI_SEALED_STORE_H

#include "common/channel/event.h"
#include "pam_facein/cli/sealed/secret.h"

/* It keeps the PIN until it is closed, so that several entries cost one PIN and a touch each. */
struct store;

/* Who wants an entry. Give the text as it is: it is escaped where it is shown. */
struct asker {
    const char *command;
    const char *logged; /* what the system log gets in its place; NULL for the same */
};

/*
 * Makes the process undumpable, so call it before reading a token. It uses no key and makes no
 * file. NULL on failure. Closing NULL is safe.
 */
struct store *store_open(struct fi_fault *fault);
void store_close(struct store *store);

/* These use no key. An impossible name does not exist, and removing what does not is no failure. */
FI_CHECKED bool store_has(const struct store *store, const char *name, bool *exists,
                          struct fi_fault *fault);
FI_CHECKED bool store_remove(struct store *store, const char *name, struct fi_fault *fault);

/*
 * Opens one entry for one touch, having shown its name, the command and our directory in the window
 * or on the terminal, and logs that. Read all input first: a pipeline's other end may hold the key.
 * The person's no is FI_REFUSED, FI_KEY_REFUSED, FI_SKIPPED, FI_CANCELLED or FI_NO_TOUCH.
 */
FI_CHECKED bool store_release(struct store *store, const char *name, const struct asker *asker,
                              struct secret *secret, struct fi_fault *fault);

/* Whether the prover's answer is the secret of the entry that was sealed under this name. */
FI_CHECKED bool store_is_opened_by(const char *name, const struct fi_event *answer,
                                   struct fi_fault *fault);

/*
 * Comes before sealing, and keeps other writers out until the store is closed. If there is no key
 * yet, it offers to make one. If there is no backup, it says what a lost key would mean, and offers
 * one before the first entry or if the caller is about to destroy the tokens' only other copy.
 */
FI_CHECKED bool store_prepare(struct store *store, bool only_copy, struct fi_fault *fault);
/* Makes or replaces an entry for one touch, flushes it, and reads it back from its file. */
FI_CHECKED bool store_seal(struct store *store, const struct secret *secret,
                           struct fi_fault *fault);

#endif
