/* A question for the person at this machine, wherever it is shown. */
#ifndef FACEIN_CLI_UI_QUESTION_H
#define FACEIN_CLI_UI_QUESTION_H

#include <sys/types.h>

#include "common/base/reason.h"
#include "common/base/text.h"

struct question {
    /* The server on whose behalf we ask, and which shares the terminal; NULL for our own. */
    const char *heading;
    const char *text;
    char *reply; /* NULL to ask for yes or no; a longer line is cut to size - 1 bytes */
    size_t size;
    bool echo;
    bool notice; /* on a desktop only: the text stays until the person dismisses it */
    /* Labels for a pinentry's buttons, or NULL for its own. A notice has only the first. */
    const char *yes;
    const char *no;
    const char *askpass; /* the user's SSH_ASKPASS, or NULL */
    /* An ssh that is reading the terminal and must be kept from it meanwhile, or 0. */
    pid_t reader;
    /* Polled until there is an answer; may be NULL. */
    bool (*cancelled)(void *context);
    void *context;
};

static inline bool question_cancelled(const struct question *question)
{
    return question->cancelled != NULL && question->cancelled(question->context);
}

/* Appends the heading, if there is one, and the text. */
static inline void question_append(char *out, size_t size, const struct question *question)
{
    if (question->heading != NULL)
        fi_append(out, size, "%s\n", question->heading);
    fi_append(out, size, "%s", question->text);
}

static inline bool reply_is_yes(struct fi_span word)
{
    return fi_span_is_caseless(word, "y") || fi_span_is_caseless(word, "yes");
}

/* askpass.c */
FI_CHECKED bool askpass_ask(const struct question *question, struct fi_fault *fault);

/* pinentry.c: fails with FI_CONVERSATION_FAILED if there is no pinentry that can show a window. */
FI_CHECKED bool pinentry_ask(const struct question *question, struct fi_fault *fault);

#endif
