/*
 * An ssh whose input is the terminal would send its server whatever is typed at another's prompt.
 * So it is stopped while another request of its job has the turn.
 */
#ifndef FACEIN_CLI_SSH_READER_H
#define FACEIN_CLI_SSH_READER_H

#include <stdbool.h>
#include <sys/types.h>

struct reader {
    int listener; /* -1 if ssh does not read the terminal */
    int holder;   /* the request for which ssh is stopped, or -1 */
};

/* Before ssh starts. Waits out a prompt that shows already, unless a signal is waiting. */
void reader_open(struct reader *reader);
/* What to poll for input, before calling reader_serve. */
int reader_descriptor(const struct reader *reader);
void reader_serve(struct reader *reader, pid_t ssh);
/* Tells the holder that ssh has stopped. */
void reader_confirm(const struct reader *reader);
void reader_close(struct reader *reader);

#endif
