/*
 * The requests of one terminal's foreground job, such as the sudos of a pipeline, have the terminal
 * and the key in turn. Any other request neither waits nor is waited for.
 *
 * This is a courtesy and decides nothing: whoever gets no turn goes on, and the key's own lock
 * refuses it if the key is busy.
 */
#ifndef FACEIN_SYSTEM_TURN_H
#define FACEIN_SYSTEM_TURN_H

#include <stdbool.h>
#include <stddef.h>

#include "common/base/attributes.h"

/*
 * A program that reads the terminal all along listens on a slot of this topic. It sends a byte once
 * it has stopped reading, and when the turn's holder hangs up it goes on and then hangs up too.
 */
#define FI_TURN_READER "reader"
#define FI_TURN_READERS_MAX 16
#define FI_TURN_PROMISES_MAX 16

/* Start from {0}. */
struct fi_turn {
    /* The person is asked elsewhere, so a job with no terminal at all takes turns too. */
    bool needs_no_terminal;
    /*
     * What a touch would approve, or NULL. Another request may hide its cue, so this one says on
     * the terminal when the key is not its own.
     */
    const char *approval;

    bool held;
    bool idle;
    bool told;     /* that it waits */
    int listener;  /* while held */
    int idle_mark; /* while idle */
    int readers[FI_TURN_READERS_MAX];
    size_t reader_count;
    /* Connections to earlier holders, who learn from their end that this turn is over. */
    int promises[FI_TURN_PROMISES_MAX];
    size_t promise_count;
};

/* Polled while waiting; may be NULL. */
typedef bool fi_turn_cancelled(void *context);

/* Waits for the turn, unless this process or an ancestor has it. False only if cancelled. */
FI_CHECKED bool fi_turn_take(struct fi_turn *turn, fi_turn_cancelled *cancelled, void *context);
/* Keeps the turn for a prompt that may follow. Unless it is taken again soon, the others go on. */
void fi_turn_keep(struct fi_turn *turn);
void fi_turn_end(struct fi_turn *turn);
/*
 * Ends the turn, and waits until all who were waiting have had theirs. This is for a caller that
 * goes on to use the terminal, where it would read the next one's PIN or undo its mode.
 */
void fi_turn_end_together(struct fi_turn *turn, fi_turn_cancelled *cancelled, void *context);

#endif
