/* Making a credential on the attached key, or getting back one that it stores. */
#ifndef FACEIN_CLI_KEYS_KEY_CREATE_H
#define FACEIN_CLI_KEYS_KEY_CREATE_H

#include "common/proof/credential.h"

enum key_storing {
    STORED_OR_NEW, /* a new one, stored, unless the key stores one that suits */
    NEW_STORED,
    NEW_UNSTORED,
};

struct key_wish {
    const char *user;
    const char *label;            /* NULL: a stored one's own, or the default */
    const struct fi_suite *suite; /* NULL: any that is stored, or es256 */
    enum key_storing storing;
    bool any_name; /* failing the user's, those stored under other user names suit */
    const struct fi_credentials *existing;
    /* Whether a stored credential, neither existing nor revoked, suits. May be NULL. */
    bool (*suits)(const void *context, const struct fi_credential *credential);
    const void *context;
};

/* Start from {0}, and free the credentials. */
struct key_yield {
    struct fi_credentials credentials; /* one, or all that were recalled, newest first */
    bool recalled;
    bool stored;
    bool was_known; /* for the caller to note FI_ALREADY_ENROLLED */
};

/*
 * Works on the one attached key that holds none of the existing credentials, offering to set a PIN,
 * and has the first of the yield pass a proof. On FI_ALREADY_ENROLLED, the yield is the existing
 * one that the key holds.
 */
FI_CHECKED bool key_obtain(struct key_yield *yield, const struct key_wish *wish,
                           struct fi_fault *fault);

/*
 * Gets back the credentials that attached keys store, but for the known ones. With may_ask, a key
 * that says that it has more to tell, or whose labels matter, is asked again with its PIN.
 */
FI_CHECKED bool key_recall(struct fi_credentials *found, const struct key_wish *wish, bool may_ask,
                           struct fi_fault *fault);

#endif
