/*
 * Going through the revoked list. Every login does so, and the list may hold a fleet's whole
 * history, so it is read through a small window and its ids are left as text.
 */
#ifndef FACEIN_REGISTRY_REVOKED_SCAN_H
#define FACEIN_REGISTRY_REVOKED_SCAN_H

#include "common/base/paths.h"
#include "common/proof/credential.h"

#define FI_REVOKED_PATH FI_ETC_DIRECTORY "/" FI_REVOKED_NAME
#define FI_REVOKED_FILE_MAX ((size_t)64 * 1024 * 1024)
#define FI_KEY_ID_DIGITS ((size_t)2 * FI_KEY_ID_SIZE)

struct fi_revoked_scan {
    /* Gets FI_KEY_ID_DIGITS hexadecimal digits in either case. False for want of memory. */
    bool (*visit)(void *context, const char *digits);
    void *context;
    size_t lines; /* passed so far */
};

/* A damaged line is a failure, since it could have named any key. */
FI_CHECKED bool fi_revoked_scan_text(struct fi_revoked_scan *scan, struct fi_span text,
                                     struct fi_fault *fault);
/* A list that does not exist is empty. */
FI_CHECKED bool fi_revoked_scan_file(struct fi_revoked_scan *scan, struct fi_fault *fault);

#endif
