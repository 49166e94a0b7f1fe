/* The accounts that people log in to, and what each has to log in with. */
#ifndef FACEIN_CLI_SERVICES_PEOPLE_H
#define FACEIN_CLI_SERVICES_PEOPLE_H

#include "pam_facein/cli/account.h"
#include "pam_facein/cli/services/service.h"

struct person {
    struct account account;
    /* In the group sudo, wheel or admin, or named in sudoers; root if it has a password or a key.
     */
    bool administrator;
    bool has_password; /* only root can tell; for other callers it is false */
    bool has_ssh_keys; /* an authorized_keys file that is not empty */
    size_t keys;       /* enrolled, and neither revoked nor expired */
};

/* Start from {0}. */
struct people {
    struct person *items;
    size_t count;
};

/* Root, and each listed account with a login shell that is a person's or has a way to log in. */
FI_CHECKED bool people_load(struct people *people, const struct fi_settings *settings,
                            struct fi_fault *fault);
void people_free(struct people *people);

/* One account, whether or not the name service lists it. */
FI_CHECKED bool person_load(struct person *person, const char *name,
                            const struct fi_settings *settings, struct fi_fault *fault);
bool person_has_password(const char *name);
size_t person_keys(const char *name, const struct fi_settings *settings);
/* Whether the service ever asks this person to authenticate. */
bool person_uses(const struct person *person, const struct service *service);

#endif
