/*
 * usage: fault_driver SERVICE TTY REAL-UID
 * For each line of stdin, authenticates alice on a new PAM handle and prints
 * "done CODE HEAP-BYTES DESCRIPTORS HAS-CHILDREN". Meanwhile it prints "say TEXT" for a message,
 * and "ask TEXT" for a prompt, which the next line answers.
 */
#include <err.h>
#include <malloc.h>
#include <pwd.h>
#include <security/pam_appl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <syslog.h>

#include "tests/faults/board.h"

#define DESCRIPTORS_COUNTED 32

static struct board *board;

static int converse(int count, const struct pam_message **messages, struct pam_response **out,
                    void *unused)
{
    const bool asks = messages[0]->msg_style <= PAM_PROMPT_ECHO_ON;
    char line[1024];

    (void)unused;
    board->in_module = false;
    *out = calloc(1, sizeof **out);
    if (count != 1 || *out == NULL)
        errx(1, "cannot converse");
    printf("%s %s\n", asks ? "ask" : "say", messages[0]->msg);
    if (asks && fgets(line, sizeof line, stdin) != NULL)
        (*out)->resp = strndup(line, strcspn(line, "\n"));
    /* Past the witness, a fault in libpam's audit call would fail a login that FaceIn admitted. */
    board->in_module = strstr(messages[0]->msg, "handed on: ") != messages[0]->msg;
    return PAM_SUCCESS;
}

static int log_in(const char *service, const char *tty)
{
    const struct pam_conv conversation = {converse, NULL};
    pam_handle_t *pam;
    sigset_t none;

    if (pam_start(service, "alice", &conversation, &pam) != PAM_SUCCESS ||
        pam_set_item(pam, PAM_TTY, tty) != PAM_SUCCESS)
        errx(1, "cannot start PAM");
    board->in_module = true;
    const int code = pam_authenticate(pam, 0);
    board->in_module = false;
    pam_end(pam, code);
    /* The fault may have been in the very call that restores the mask. */
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    return code;
}

static int count_descriptors(void)
{
    int count = 0;

    for (int fd = 0; fd < DESCRIPTORS_COUNTED; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

int main(int argc, char **argv)
{
    char line[16];

    if (argc != 4 || setresuid((uid_t)strtoul(argv[3], NULL, 10), 0, 0) != 0)
        errx(2, "usage: fault_driver SERVICE TTY REAL-UID");
    /* As hosts do. glibc 2.36 crashes if memory runs out in a process's very first look-up. */
    getpwnam("alice");
    board = board_open();
    board->driver = getpid();
    setvbuf(stdout, NULL, _IOLBF, 0);
    while (fgets(line, sizeof line, stdin) != NULL) {
        const int code = log_in(argv[1], argv[2]);

        /* Whether the C library stays connected to the log is its own affair. */
        closelog();
        const struct mallinfo2 heap = mallinfo2();
        printf("done %d %zu %d %d\n", code, heap.uordblks + heap.hblkhd, count_descriptors(),
               waitpid(-1, NULL, WNOHANG) != -1);
    }
    return 0;
}
