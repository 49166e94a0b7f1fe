/* What the service's PAM file makes of this module's failure. It decides wording, never access. */
#ifndef FACEIN_MODULE_OWN_RULE_H
#define FACEIN_MODULE_OWN_RULE_H

#include "common/text.h"

/* True only if the text plainly shows that the stack denies whenever no key answers. */
bool own_rule_is_required(struct fi_span stack);
/* The same for a service's file; false if that cannot be read. */
bool own_rule_is_required_by(const char *service);

#endif
