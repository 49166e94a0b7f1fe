/* The line that counts for each user of a file: a hash table on disk, so that memory stays flat. */
#ifndef FACEIN_CLI_IMPORT_LINE_INDEX_H
#define FACEIN_CLI_IMPORT_LINE_INDEX_H

#include <sodium.h>

#include "common/base/reason.h"
#include "common/base/text.h"

struct line_index {
    int fd;
    uint64_t slots;
    uint8_t key[crypto_generichash_KEYBYTES]; /* random, so that no file can be made to collide */
};

struct ranked_line {
    uint32_t number;
    uint32_t rank;
};

/* Closing is safe after a failure too. */
FI_CHECKED bool line_index_open(struct line_index *index, size_t most_users,
                                struct fi_fault *fault);
void line_index_close(struct line_index *index);

/* The line replaces the user's earlier one, unless that has a higher rank. */
FI_CHECKED bool line_index_put(const struct line_index *index, struct fi_span user,
                               struct ranked_line line, struct fi_fault *fault);
/* All zero for a user who has none. */
FI_CHECKED bool line_index_get(const struct line_index *index, struct fi_span user,
                               struct ranked_line *line, struct fi_fault *fault);

#endif
