/* A PAM rule's control field: what libpam does with each result of the module. */
#ifndef FACEIN_CLI_SERVICES_CONTROL_H
#define FACEIN_CLI_SERVICES_CONTROL_H

#include "common/text.h"

enum action_kind {
    ACTION_BAD,
    ACTION_DIE,
    ACTION_IGNORE,
    ACTION_OK,
    ACTION_DONE,
    ACTION_JUMP,
};

struct action {
    enum action_kind kind;
    size_t jump; /* how many rules to pass over */
};

/* The control's "result=action" pairs, with "required" and its kin spelled out. */
struct fi_span control_pairs(const char *control);
/* Takes the next pair. False at the end, and at a pair that is not understood, which stays. */
bool control_next(struct fi_span *pairs, struct fi_span *result, struct action *action);
/* "reset" does not count as understood. */
bool control_understood(const char *control);
/* For a result such as "success" or "auth_err". */
struct action control_action(const char *control, const char *result);
/* Appends "result=action". A jump over nothing is written as "ignore". */
bool control_append(char *out, size_t size, struct fi_span result, struct action action);

#endif
