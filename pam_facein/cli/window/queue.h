/* Callers take turns, and a request that the person lets fail takes the waiting ones with it. */
#ifndef FACEIN_CLI_WINDOW_QUEUE_H
#define FACEIN_CLI_WINDOW_QUEUE_H

#include "common/channel/window_call.h"

#define QUEUE_MAX 32

struct waiter {
    int socket;
    pid_t pid;
    int64_t pulse_at; /* when it is next told to wait */
};

struct queue {
    struct waiter waiters[QUEUE_MAX];
    size_t count;
    int64_t paused_until;
    uint32_t failures; /* in a row */
};

/* Takes in whoever has connected. */
void queue_admit(struct queue *queue, int listener);
/* Takes out the first that is still there, unless a pause lasts, and tells it to go ahead. */
bool queue_next(struct queue *queue, struct waiter *next);
/* Gives a timeout for poll: until it must be called again, or -1. */
int queue_tell_to_wait(struct queue *queue);
void queue_dismiss(struct queue *queue, enum fi_window_word why);
/* The end of a request that the person was shown. */
void queue_note(struct queue *queue, enum fi_reason outcome, const char *askpass);
/* A timeout for poll: until a pause ends for somebody who waits, or -1. */
int queue_patience(const struct queue *queue);

#endif
