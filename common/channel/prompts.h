/* The prompts and cues that people see. Outside text in them is escaped, and each fits a line. */
#ifndef FACEIN_CHANNEL_PROMPTS_H
#define FACEIN_CHANNEL_PROMPTS_H

#include "common/channel/event.h"

/* The words around a challenge on route ssh, which 'facein ssh' reads as well as the person. */
#define FI_LOGIN_PROMPT "To log in with your security key run 'facein ssh'; Enter skips ["
/* Stands directly before that where skipping can only fail. */
#define FI_LOGIN_KEY_REQUIRED "A password is not enough here. "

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

/* The last challenge in some text, such as a prompt; empty if there is none. */
struct fi_span fi_prompt_challenge(struct fi_span text);

#endif
