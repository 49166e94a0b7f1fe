/* Administrators whose keys are about to run out. */
#ifndef FACEIN_CLI_MACHINE_EXPIRY_H
#define FACEIN_CLI_MACHINE_EXPIRY_H

#include "pam_facein/cli/machine/people.h"

/* The day on which an administrator's last key expires, if that is near; else 0. */
uint32_t expiry_of(const struct person *person, const struct fi_settings *settings);
void expiry_report(const struct people *people, const struct fi_settings *settings);

#endif
