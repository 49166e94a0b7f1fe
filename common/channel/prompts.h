/* The prompts and cues that people see. Outside text in them is escaped, and each fits a line. */
#ifndef FACEIN_CHANNEL_PROMPTS_H
#define FACEIN_CHANNEL_PROMPTS_H

#include "common/channel/event.h"

/* What a touch approves, such as: sudo "apt update" for alice. */
struct fi_approval {
    char text[320];
};

struct fi_sentence {
    char text[FI_LINE_SIZE];
};

struct fi_approval fi_approval_of(const struct fi_challenge *challenge);
/* The cue or prompt for an event. The credential may be NULL. Empty if there is none. */
struct fi_sentence fi_sentence_for(const struct fi_event *event,
                                   const struct fi_credential *credential, const char *approval);

#endif
