/* Taking a statement of sudoers apart. Each function removes what it returns from the text. */
#ifndef FACEIN_CLI_MACHINE_SUDOERS_SYNTAX_H
#define FACEIN_CLI_MACHINE_SUDOERS_SYNTAX_H

#include "pam_facein/cli/machine/sudoers.h"

/* Blanks, and then a prefix in exactly that case. False, with nothing removed, if it is absent. */
bool sudoers_skip(struct fi_span *text, const char *prefix);
/* Blanks, and then all before the first of the stops that is neither quoted nor escaped. */
struct fi_span sudoers_take(struct fi_span *text, const char *stops);
/* Any number of "!". True if it is odd. */
bool sudoers_take_negation(struct fi_span *text);
/* One member of a list of users or hosts, without its "!". */
struct fi_span sudoers_take_member(struct fi_span *text);
/* Members and the commas between them. */
struct fi_span sudoers_take_list(struct fi_span *text);
/* The next "NAME = LIST" after an alias statement's keyword. */
bool sudoers_take_alias(struct fi_span *text, struct fi_span *name, struct fi_span *list);
/* The next setting of a Defaults statement, after its scope. */
bool sudoers_take_setting(struct fi_span *text, struct fi_span *name, struct sudoers_value *value);
/* A rule's next command. NOPASSWD and PASSWD change unasked, which carries over to the next. */
struct fi_span sudoers_take_command(struct fi_span *text, bool *unasked);

/* Removes quotes and escapes. False if the result was cut to fit. */
bool sudoers_unquote(struct fi_span word, char *out, size_t size);

#endif
