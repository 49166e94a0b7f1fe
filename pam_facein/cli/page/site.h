/* The files of the phone's page, as they are to be published for one relay. */
#ifndef FACEIN_CLI_PAGE_SITE_H
#define FACEIN_CLI_PAGE_SITE_H

#include "common/formats/web_address.h"
#include "common/system/trusted_file.h"

#define SITE_FILE_MAX ((size_t)1024 * 1024)

/* In the order to write them, so that an index never names a file that is not there yet. */
enum site_file {
    SITE_LICENCES,
    SITE_STYLE,
    SITE_SCRIPT,
    SITE_INDEX,
    SITE_FILES
};

struct site {
    struct fi_file files[SITE_FILES];
};

const char *site_file_name(enum site_file file);
/* A file that does not exist is no failure: see fi_file.text. */
FI_CHECKED bool site_read_file(struct fi_file *content, const char *directory, enum site_file file,
                               struct fi_fault *fault);
/* Free the site whatever the result. */
FI_CHECKED bool site_make(struct site *site, const struct fi_web_address *relay,
                          struct fi_fault *fault);
void site_free(struct site *site);
bool site_matches(const struct site *site, enum site_file file, struct fi_span text);
/* Whether some release of FaceIn made this index, for whichever relay. */
bool site_is_our_index(struct fi_span text);

#endif
