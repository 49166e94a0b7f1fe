/*
 * Standing FaceIn beside the password module.
 *
 * One line before "@include common-auth" would skip that file's required modules, and editing
 * common-auth would change every service. So the line that brings in the password module is
 * replaced by a copy of the rules that it stood for, with FaceIn among them and jumps recounted.
 */
#ifndef FACEIN_CLI_STACK_REWRITE_H
#define FACEIN_CLI_STACK_REWRITE_H

#include "pam_facein/cli/stack/marks.h"

struct rewrite {
    const struct stack *stack; /* without FaceIn */
    struct fi_span text;       /* of the service's own file, likewise */
    struct marks marks;
    const char *service;       /* as 'facein disable' knows it */
    const char *arguments;     /* for the module */
    const char *guard;         /* "A:B" if other services read the file too, else "" */
    const char *substack_name; /* for the copy of a substack, which cannot be laid out inline */
};

/* The substack's text is left NULL if none is needed. */
FI_CHECKED bool rewrite_stack(const struct rewrite *rewrite, struct fi_file *own,
                              struct fi_file *substack, struct fi_fault *fault);

#endif
