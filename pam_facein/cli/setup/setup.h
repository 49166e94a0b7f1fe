/* The steps of 'facein setup'. Each prints as it goes and asks on the terminal. */
#ifndef FACEIN_CLI_SETUP_SETUP_H
#define FACEIN_CLI_SETUP_SETUP_H

#include "pam_facein/cli/doctor/checks.h"

struct setup {
    struct account account;
    struct machine *machine; /* as it was at the start */
    bool imported;           /* no key of pam_u2f's, if it has any, was left behind */
    bool tested;             /* a key attached to this machine has just passed */
    bool can_verify;         /* each key that passed has a PIN or a fingerprint */
    bool encrypted_home;     /* would stay locked after a login by key */
    size_t keys;             /* of the user's, that serve this machine */
    size_t keys_tested;
    char enabled[FI_SERVICES_MAX * 32]; /* services of this run, each name after a blank */
};

/* Offers to import the keys of each pam_u2f line. A failure is told, and set-up goes on. */
void setup_import_u2f(struct setup *setup);
/* Enrols a key and a backup where they are lacking, and tests them. */
FI_CHECKED bool setup_keys(struct setup *setup, struct fi_fault *fault);
/* Asks which services are to use the key, and enables them. */
FI_CHECKED bool setup_services(struct setup *setup, struct fi_fault *fault);
/* Offers to start the window with the desktop, if an enabled service would ask it. */
FI_CHECKED bool setup_window(const struct setup *setup, struct fi_fault *fault);
/* With two keys, offers to have the enabled services take no password, and then to delete it. */
FI_CHECKED bool setup_passwordless(const struct setup *setup, struct fi_fault *fault);

#endif
