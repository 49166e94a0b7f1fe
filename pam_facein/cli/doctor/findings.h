/* What the doctor's checks have found. */
#ifndef FACEIN_CLI_DOCTOR_FINDINGS_H
#define FACEIN_CLI_DOCTOR_FINDINGS_H

#include "common/base/reason.h"
#include "common/base/text.h"
#include "pam_facein/cli/machine/name_map.h"

#define FINDING_ID_SIZE 384

enum severity {
    SEVERITY_FAULT, /* something is broken, which cannot be accepted */
    SEVERITY_RISK,  /* it works, but could lock out or let in */
    SEVERITY_NOTE,  /* no failure */
};

/* All its text is safe to show. Users store ids, so a check's name never changes. */
struct finding {
    enum severity severity;
    char id[FINDING_ID_SIZE]; /* "CHECK" or "CHECK:SUBJECT" */
    char message[640];
    char remedy[512];
    bool accepted;
};

/* Start from {0}. */
struct findings {
    struct finding *items;
    size_t count;
    size_t capacity;
    struct name_map seen;
    size_t unlisted;      /* for want of memory */
    struct finding spare; /* stands in for one that is not listed */
};

struct topic {
    enum severity severity;
    const char *check;
    const char *subject; /* outside text, or NULL */
};

/* Adds a finding unless it is there already. The result, never NULL, lasts until the next call. */
struct finding *findings_add(struct findings *findings, struct topic topic, const char *format, ...)
    FI_PRINTF(3, 4);
void finding_remedy(struct finding *finding, const char *format, ...) FI_PRINTF(2, 3);
bool finding_is(const struct finding *finding, const char *check);
/* Counts the findings that make the doctor fail. */
size_t findings_problems(const struct findings *findings);
void findings_free(struct findings *findings);

void findings_print(const struct findings *findings);
void findings_print_json(const struct findings *findings);

#endif
