#include "pam_facein/cli/ssh/reader.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/system/job_socket.h"
#include "common/system/process.h"
#include "common/system/turn.h"

static bool is_told_to_end(void *unused)
{
    sigset_t pending;

    (void)unused;
    return sigpending(&pending) == 0 && sigdelset(&pending, SIGCHLD) == 0 &&
           !sigisemptyset(&pending);
}

/* Listening begins within a turn, so every later holder finds us. */
void reader_open(struct reader *reader)
{
    struct fi_turn turn = {0};

    *reader = (struct reader){-1, -1};
    if (isatty(STDIN_FILENO) != 1 || !fi_turn_take(&turn, is_told_to_end, NULL))
        return;
    for (int slot = 0; slot < FI_TURN_READERS_MAX && reader->listener < 0; slot++)
        reader->listener = fi_job_listen(FI_TURN_READER, slot);
    fi_turn_end(&turn);
}

int reader_descriptor(const struct reader *reader)
{
    return reader->holder >= 0 ? reader->holder : reader->listener;
}

static void drop_holder(struct reader *reader)
{
    if (reader->holder >= 0)
        close(reader->holder);
    reader->holder = -1;
}

/* Our own helpers stop ssh for their questions themselves, and need it to run meanwhile. */
void reader_serve(struct reader *reader, pid_t ssh)
{
    if (reader->holder >= 0) {
        kill(ssh, SIGCONT);
        drop_holder(reader);
        return;
    }
    reader->holder = fi_job_accept(reader->listener);
    if (reader->holder >= 0 && (fi_process_descends_from(fi_job_peer(reader->holder), getpid()) ||
                                kill(ssh, SIGSTOP) != 0))
        drop_holder(reader);
}

void reader_confirm(const struct reader *reader)
{
    if (reader->holder >= 0)
        send(reader->holder, "", 1, MSG_NOSIGNAL);
}

void reader_close(struct reader *reader)
{
    drop_holder(reader);
    if (reader->listener >= 0)
        close(reader->listener);
    reader->listener = -1;
}
