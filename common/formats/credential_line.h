/* Credentials as lines of text; see facein-registry(5). */
#ifndef FACEIN_FORMATS_CREDENTIAL_LINE_H
#define FACEIN_FORMATS_CREDENTIAL_LINE_H

#include "common/proof/credential.h"

#define FI_CREDENTIAL_TAG "facein1"
#define FI_CREDENTIAL_LINE_SIZE 2304 /* the longest line that is written, with its NUL */
#define FI_CREDENTIAL_FILE_MAX ((size_t)256 * 1024)

/* Counts damaged lines. If set, report gets "FILE:LINE: cause" for each of the first few. */
struct fi_damage {
    size_t count;
    void (*report)(void *context, const char *message);
    void *context;
    /* Its reason is FI_REGISTRY_DOWN if a whole source gave no answer, which is counted too. */
    struct fi_fault outage;
};

FI_CHECKED bool fi_credential_parse(struct fi_credential *credential, struct fi_span line,
                                    struct fi_fault *fault);
FI_CHECKED bool fi_credential_format(const struct fi_credential *credential,
                                     char line[static FI_CREDENTIAL_LINE_SIZE]);

void fi_damage_note(struct fi_damage *damage, const char *file, size_t line,
                    struct fi_fault *cause);
/* Adds each sound line of a file to the list. Damaged lines are noted, and are no failure. */
FI_CHECKED bool fi_credentials_parse(struct fi_credentials *list, struct fi_span text,
                                     const char *file, struct fi_damage *damage,
                                     struct fi_fault *fault);

#endif
