/* Whether sshd lets one account get as far as FaceIn's challenge, with time to answer it. */
#ifndef FACEIN_CLI_MACHINE_SSHD_ACCESS_H
#define FACEIN_CLI_MACHINE_SSHD_ACCESS_H

#include "pam_facein/cli/machine/people.h"
#include "pam_facein/cli/machine/sshd.h"

struct sshd_obstacle {
    const char *setting; /* NULL if sshd could not be asked */
    struct fi_fault fault;
};

/* Whether that value of PermitRootLogin lets root in by the method publickey. */
bool sshd_admits_root_by_key(struct fi_span permit_root_login);
/* Asks about a login from this session's client or, outside SSH, from this host itself. */
FI_CHECKED bool sshd_lets_in(const struct sshd_settings *settings, const struct account *account,
                             bool by_sk_key, struct sshd_obstacle *obstacle);

/* Each costs a run of sshd, so callers ask about no more administrators than this. */
#define SSHD_ACCOUNTS_ASKED_MAX 20

#endif
