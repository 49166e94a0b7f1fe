/* The file that a campaign shares with every process under test. board.py has the same layout.
 */
#ifndef FACEIN_TESTS_BOARD_H
#define FACEIN_TESTS_BOARD_H

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* A child's role is the one after its parent's. */
enum role {
    MODULE,
    MODULE_CHILD,      /* the prover, or the registry command's supervisor */
    MODULE_GRANDCHILD, /* a worker, or the registry command until it is executed */
    BYSTANDER,
    CLIENT_PROVER,
    CLIENT_WORKER,
    ROLES
};

enum {
    SLOTS = 1024, /* a slot is an index into names, or a system call's number */
    NAMES = 256,
    NAME_SIZE = 64,
    ALLOCATORS = 3 /* the first names, which are replaced in the libraries instead */
};

struct board {
    struct {
        int32_t role, slot, nth;
        int32_t result, error;
        int32_t takes_effect; /* as close does, whatever it returns */
        int32_t kills;        /* the tracer sends SIGKILL instead */
    } fault;
    _Atomic int32_t fired;
    struct {
        int32_t signal, role;
        char file[256]; /* whose code was running */
    } crash;
    _Atomic int32_t driver, in_module;
    _Atomic int32_t counts[ROLES][SLOTS];
    char names[NAMES][NAME_SIZE];
};

static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGSYS};

static inline struct board *board_open(void)
{
    const int fd = open("/run/fault-board", O_RDWR | O_CLOEXEC);
    struct board *const board =
        mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    if (board == MAP_FAILED)
        _exit(99);
    close(fd);
    return board;
}

/* Counts a call, and tells whether it is the one to fail. */
static inline bool board_due(struct board *board, int role, int slot)
{
    if (role == BYSTANDER || role >= ROLES || slot < 0 || slot >= SLOTS ||
        (role == MODULE && !board->in_module))
        return false;
    if (++board->counts[role][slot] != board->fault.nth || role != board->fault.role ||
        slot != board->fault.slot)
        return false;
    board->fired = true;
    return true;
}

#endif
