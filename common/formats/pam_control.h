/* A PAM rule's control field: what libpam does with each result of the module. */
#ifndef FACEIN_FORMATS_PAM_CONTROL_H
#define FACEIN_FORMATS_PAM_CONTROL_H

#include "common/base/text.h"

#define FI_STACK_RULES_MAX 200

enum fi_action_kind {
    FI_CONTROL_BAD,
    FI_CONTROL_DIE,
    FI_CONTROL_IGNORE,
    FI_CONTROL_OK,
    FI_CONTROL_DONE,
    FI_CONTROL_JUMP,
};

struct fi_action {
    enum fi_action_kind kind;
    size_t jump; /* how many rules to pass over */
};

/* The control's "result=action" pairs, with "required" and its kin spelled out. */
struct fi_span fi_control_pairs(const char *control);
/* Takes the next pair. False at the end, and at a pair that is not understood, which stays. */
bool fi_control_next(struct fi_span *pairs, struct fi_span *result, struct fi_action *action);
/* "reset" does not count as understood. */
bool fi_control_understood(const char *control);
/* For a result such as "success" or "auth_err". */
struct fi_action fi_control_action(const char *control, const char *result);
/* Appends "result=action". A jump over nothing is written as "ignore". */
bool fi_control_append(char *out, size_t size, struct fi_span result, struct fi_action action);

#endif
