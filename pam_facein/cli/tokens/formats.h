/* The kinds of file that hold tokens. A new one is one file, and one row in formats.c. */
#ifndef FACEIN_CLI_TOKENS_FORMATS_H
#define FACEIN_CLI_TOKENS_FORMATS_H

#include "pam_facein/cli/tokens/plan.h"

typedef bool token_step(struct plan *plan, struct fi_fault *fault);

struct token_format {
    bool (*has_path)(struct fi_span path);
    bool (*has_first_line)(struct fi_span line);
    /* Fills the plan from the text alone. */
    bool (*read)(struct plan *plan, struct fi_span text, struct fi_fault *fault);
    /*
     * Adds to an entry what its sealed namesake holds besides, and says whether some token of the
     * old one would still be lost. If this is NULL, the new entry takes the place of the old.
     */
    bool (*merge)(const struct plan *plan, struct secret *entry, const struct secret *old,
                  bool *loses, struct fi_fault *fault);
    /* The steps that concern the program's other files. Each may be NULL. */
    token_step *examine; /* before any change; it adds notes, or refuses */
    token_step *connect; /* once the entries are sealed, and before the file is rewritten */
    token_step *tidy;    /* last; also in a dry run, and when there was nothing to seal */
};

extern const struct token_format aws_format, docker_format, env_format, git_format;

/* Tells the kind of file and reads it. NULL on failure. */
const struct token_format *formats_read(struct plan *plan, struct fi_span text,
                                        struct fi_fault *fault);

#endif
