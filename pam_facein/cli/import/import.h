/* Bringing a file of credentials into the registry: the work of both import and add. */
#ifndef FACEIN_CLI_IMPORT_IMPORT_H
#define FACEIN_CLI_IMPORT_IMPORT_H

#include <stddef.h>

#include "common/base/reason.h"

struct u2f_setup;

/* All but the file may be left zero. */
struct import_request {
    const char *file; /* "-" is standard input */
    const char *user; /* whose keys they are; of a central file, the one user to take */
    const char *origin;
    const char *appid;
    const struct u2f_setup *setup; /* the pam_u2f line that reads the file, if known */
    bool dry_run;
    bool yes;        /* ask no question; a proof is still needed */
    bool trust_file; /* take a file that a user can write without proofs */
    bool adding;     /* for facein add: only lines that say all, given by root on purpose */
};

/* Counts of credentials, and of skipped lines. */
struct import_result {
    size_t added;
    size_t updated;
    size_t present;
    size_t skipped;
};

/*
 * Prints what it does and each thing that it skips. Fails, having changed nothing, on a fault or if
 * the file gave no credential that is now registered.
 */
FI_CHECKED bool import_file(const struct import_request *request, struct import_result *result,
                            struct fi_fault *fault);

#endif
