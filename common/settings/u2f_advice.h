/* What to tell somebody who has carried an option of pam_u2f over to FaceIn. */
#ifndef FACEIN_SETTINGS_U2F_ADVICE_H
#define FACEIN_SETTINGS_U2F_ADVICE_H

#include "common/base/reason.h"
#include "common/base/text.h"

/* Fails with FI_BAD_SETTING, naming the equivalent, if pam_u2f alone has such an option. */
FI_CHECKED bool fi_not_u2f_option(struct fi_span name, struct fi_fault *fault);

#endif
