/*
 * The PINs that 'facein setup' has seen keys accept, so that it asks for each once. A PIN goes back
 * unasked only to a key that has just proved to be the same one, and never for its last tries.
 */
#ifndef FACEIN_CLI_KEYS_PIN_MEMORY_H
#define FACEIN_CLI_KEYS_PIN_MEMORY_H

#include "common/channel/prover_call.h"

/* Until this, and if memory cannot be locked, the rest do nothing. */
void pin_memory_begin(void);
void pin_memory_end(void);

void pin_memory_keep(const char *user, const struct fi_credential *credential,
                     const struct fi_pin *pin);
/* Looks at the attached keys. Call it just before whatever will ask for a PIN. */
void pin_memory_check(void);
/*
 * As ask_secret; but once after a check, FaceIn's prompt for a key that passed needs nobody. With a
 * user, the caller vouches that FaceIn asks for that user's PIN, whatever the prompt's words.
 */
FI_CHECKED bool pin_memory_ask(const char *user, const char *prompt, char *reply, size_t size,
                               struct fi_fault *fault);

#endif
