/* Each public key's signature counter and time of last use; see facein-registry(5). */
#ifndef FACEIN_REGISTRY_COUNTERS_H
#define FACEIN_REGISTRY_COUNTERS_H

#include "common/proof/credential.h"
#include "common/system/trusted_file.h"

/* All zero for a key that was never used. */
struct fi_counter_file {
    uint32_t counter;
    int64_t last_use; /* seconds since 1970 */
};

FI_CHECKED bool fi_counter_parse(struct fi_counter_file *stored, struct fi_span text);
FI_CHECKED bool fi_counter_read(struct fi_counter_file *stored, const struct fi_directory *state,
                                const struct fi_key_id *id, struct fi_fault *fault);
/* Stores the present time and the larger of this counter and the stored one. */
FI_CHECKED bool fi_counter_record(const char *state_directory, const struct fi_key_id *id,
                                  uint32_t counter, struct fi_fault *fault);

#endif
