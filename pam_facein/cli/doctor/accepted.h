/* The risks that root has chosen to live with; see facein-doctor(1). */
#ifndef FACEIN_CLI_DOCTOR_ACCEPTED_H
#define FACEIN_CLI_DOCTOR_ACCEPTED_H

#include "pam_facein/cli/doctor/findings.h"

/* Marks each listed risk. A list that cannot be trusted accepts nothing, and is a finding. */
void accepted_mark(struct findings *findings);
FI_CHECKED bool accepted_add(const char *id, struct fi_fault *fault);
FI_CHECKED bool accepted_remove(const char *id, struct fi_fault *fault);

#endif
