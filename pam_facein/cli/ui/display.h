/* Putting a server's request to the person at this machine, out of the server's sight. */
#ifndef FACEIN_CLI_UI_DISPLAY_H
#define FACEIN_CLI_UI_DISPLAY_H

#include <sys/types.h>

#include "common/channel/prover_call.h"

struct question {
    const char *heading; /* who is asking */
    const char *text;
    struct fi_pin *pin; /* NULL to ask for yes or no */
    /* An ssh that is reading the terminal and must be kept from it meanwhile, or 0. */
    pid_t reader;
    bool (*cancelled)(void *context);
    void *context;
};

/* Whether questions go to a window rather than the terminal. */
bool display_has_window(void);
/* Whether the answers may come from a script, which would only repeat a wrong PIN. */
bool display_may_be_scripted(void);
/* Through the user's askpass, a pinentry or the terminal. A no fails with FI_REFUSED. */
FI_CHECKED bool display_ask(const struct question *question, struct fi_fault *fault);
/* A line on the terminal, or on stderr if there is none. */
void display_tell(const char *text);

/* pinentry.c. Fails with FI_CONVERSATION_FAILED if there is none that can show a window. */
FI_CHECKED bool pinentry_ask(const struct question *question, struct fi_fault *fault);
/* terminal_question.c. Fails with FI_CONVERSATION_FAILED unless we are in the foreground. */
FI_CHECKED bool terminal_question_ask(const struct question *question, struct fi_fault *fault);

#endif
