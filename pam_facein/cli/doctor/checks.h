/* The doctor's checks. A new one is one check_*.c and one row of the table in doctor.c. */
#ifndef FACEIN_CLI_DOCTOR_CHECKS_H
#define FACEIN_CLI_DOCTOR_CHECKS_H

#include "pam_facein/cli/doctor/findings.h"
#include "pam_facein/cli/enable/state.h"
#include "pam_facein/cli/machine/people.h"

/* What several checks need, read once. */
struct machine {
    struct fi_settings settings; /* the global ones, or the defaults if those are damaged */
    struct people people;
    /* One for each service_at(); all zero if that is not installed or cannot be read. */
    struct service_state states[FI_SERVICES_MAX];
};

/* Whatever cannot be read is a finding. NULL for want of memory. */
struct machine *machine_read(struct findings *findings);
void machine_free(struct machine *machine);
/* The first enabled service of a kind, or NULL. */
const struct service_state *machine_enabled(const struct machine *machine,
                                            enum fi_service_kind kind);

void check_registry(struct findings *findings, const struct machine *machine);
void check_sections(struct findings *findings, const struct machine *machine);
void check_stacks(struct findings *findings, const struct machine *machine);
void check_services(struct findings *findings, const struct machine *machine);
void check_routes(struct findings *findings, const struct machine *machine);
void check_administrators(struct findings *findings, const struct machine *machine);
void check_groups(struct findings *findings, const struct machine *machine);
void check_attached_keys(struct findings *findings, const struct machine *machine);
void check_sudo(struct findings *findings, const struct machine *machine);
void check_doas(struct findings *findings, const struct machine *machine);
void check_sshd(struct findings *findings, const struct machine *machine);
void check_window(struct findings *findings, const struct machine *machine);
/* Keyrings and encrypted homes. */
void check_secrets(struct findings *findings, const struct machine *machine);
/* The published page, the relay, and whether sudo runs what the phone shows. */
void check_web(struct findings *findings, const struct machine *machine);

#endif
