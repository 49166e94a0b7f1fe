#include "pam_facein/cli/import/line_index.h"

#include <string.h>
#include <unistd.h>

#include "common/base/random.h"
#include "pam_facein/cli/import/source.h"

struct slot {
    uint64_t digest[2];
    struct ranked_line line; /* its number is 0 in a free slot */
};

static bool unusable(struct fi_fault *fault)
{
    return fi_fail_errno(fault, FI_FILE_UNWRITABLE, "cannot use a temporary file in /tmp");
}

bool line_index_open(struct line_index *index, size_t most_users, struct fi_fault *fault)
{
    index->slots = 2 * (uint64_t)most_users + 1;
    index->fd = scratch_file(fault);
    if (index->fd < 0)
        return false;
    if (ftruncate(index->fd, (off_t)(index->slots * sizeof(struct slot))) != 0)
        return unusable(fault);
    return fi_random(index->key, sizeof index->key) || fi_fail(fault, FI_SYSTEM_ERROR);
}

void line_index_close(struct line_index *index)
{
    if (index->fd >= 0)
        close(index->fd);
    index->fd = -1;
}

/* Finds the user's slot, or the free one that would be theirs. */
static bool find(const struct line_index *index, struct fi_span user, struct slot *slot,
                 off_t *offset, struct fi_fault *fault)
{
    uint64_t digest[2];

    if (crypto_generichash((uint8_t *)digest, sizeof digest, (const uint8_t *)user.text,
                           user.length, index->key, sizeof index->key) != 0)
        return fi_fail(fault, FI_SYSTEM_ERROR);
    for (uint64_t tried = 0; tried < index->slots; tried++) {
        *offset = (off_t)((digest[0] % index->slots + tried) % index->slots * sizeof *slot);
        if (pread(index->fd, slot, sizeof *slot, *offset) != (ssize_t)sizeof *slot)
            return unusable(fault);
        if (slot->line.number == 0)
            memcpy(slot->digest, digest, sizeof digest);
        if (memcmp(slot->digest, digest, sizeof digest) == 0)
            return true;
    }
    return fi_failf(fault, FI_FILE_UNREADABLE, "the file changed while it was read; try again");
}

bool line_index_put(const struct line_index *index, struct fi_span user, struct ranked_line line,
                    struct fi_fault *fault)
{
    struct slot slot = {0};
    off_t offset = 0;

    if (!find(index, user, &slot, &offset, fault))
        return false;
    if (line.rank < slot.line.rank)
        return true;
    slot.line = line;
    return pwrite(index->fd, &slot, sizeof slot, offset) == (ssize_t)sizeof slot || unusable(fault);
}

bool line_index_get(const struct line_index *index, struct fi_span user, struct ranked_line *line,
                    struct fi_fault *fault)
{
    struct slot slot = {0};
    off_t offset = 0;
    const bool ok = find(index, user, &slot, &offset, fault);

    *line = slot.line;
    return ok;
}
