/* The accounts that people log in to, and what each has to log in with. */
#ifndef FACEIN_CLI_MACHINE_PEOPLE_H
#define FACEIN_CLI_MACHINE_PEOPLE_H

#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/machine/service.h"
#include "pam_facein/cli/machine/sudo.h"

struct person {
    struct account account;
    /* In the group sudo, wheel or admin, or named in sudoers; root if it has a password or a key.
     */
    bool administrator;
    bool no_shell;         /* so sshd alone is of use, for sftp or forwarding */
    bool has_password;     /* only root can tell; for other callers it is false */
    bool has_ssh_keys;     /* a key file of sshd's that is not empty */
    bool password_unknown; /* then has_password is false */
    bool ssh_keys_unknown; /* then has_ssh_keys is false */
    enum answer uses_sudo; /* for root: whether sudo authenticates it in another's place */
    size_t keys;           /* enrolled, and neither revoked nor expired */
};

/* Start from {0}. */
struct people {
    struct person *items;
    size_t count;
    bool outage_told;
};

/*
 * Root, each listed account that has a way to log in, and each person's with a login shell. The
 * registry command is asked about administrators only; people_count_keys_for asks about all.
 */
FI_CHECKED bool people_load(struct people *people, const struct fi_settings *settings,
                            struct fi_fault *fault);
void people_free(struct people *people);

/* One account, whether or not the name service lists it. */
FI_CHECKED bool person_load(struct person *person, const char *name,
                            const struct fi_settings *settings, struct fi_fault *fault);
bool person_has_password(const char *name);
size_t person_keys(const char *name, const struct fi_settings *settings);

/* These count only keys that suit the service's routes: one imported from OpenSSH cannot log in to
 * sshd without --allow-sk. The settings are the service's own. With no service, every key suits. */
size_t keys_in_force(const struct fi_credentials *list, const struct fi_service *service,
                     const struct fi_settings *settings);
size_t person_keys_for(const char *name, const struct fi_service *service,
                       const struct fi_settings *settings);
/* Those that are OpenSSH's. */
size_t person_sk_keys(const char *name, const struct fi_settings *settings);
void people_count_keys_for(struct people *people, const struct fi_service *service,
                           const struct fi_settings *settings);

/* Yes if it is so for anyone whom sudo may admit. If nobody is listed, root stands for them. */
struct sudoers_verdict people_ask_sudo(sudo_inquiry *inquiry);
struct sudoers_verdict people_ask_doas(sudo_inquiry *inquiry);

/* Finds an account that is locked with "!" and may have an authorized_keys file. */
bool people_find_locked_with_ssh_keys(struct account *account);
/* False for an administrator whom sudoers or doas.conf allows only some commands. */
bool person_is_unrestricted(const struct person *person, const struct fi_service *service);
/* Whether the service may ever ask this person to authenticate. */
bool person_uses(const struct person *person, const struct fi_service *service);

#endif
