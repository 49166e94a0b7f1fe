/*
 * usage: fault_tracer module|client COMMAND...
 * Runs a command under ptrace, counts the system calls of all its descendants, and fails the one
 * that the board names. This reaches calls made inside the libraries and the dynamic loader.
 */
#include <elf.h>
#include <err.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "common/system/process.h"
#include "tests/faults/board.h"

#define TRACEES_MAX 64
#define SYSCALL_STOP (SIGTRAP | 0x80)

static struct tracee {
    pid_t pid;
    int role;
    bool failing;
} tracees[TRACEES_MAX];
static struct board *board;

#if defined(__x86_64__)
static void skip_call(pid_t pid)
{
    ptrace(PTRACE_POKEUSER, pid, offsetof(struct user_regs_struct, orig_rax), -1L);
}

static void set_result(pid_t pid, long result)
{
    ptrace(PTRACE_POKEUSER, pid, offsetof(struct user_regs_struct, rax), result);
}
#else
static void skip_call(pid_t pid)
{
    ptrace(PTRACE_SETREGSET, pid, NT_ARM_SYSTEM_CALL, &(struct iovec){&(int){-1}, sizeof(int)});
}

static void set_result(pid_t pid, long result)
{
    ptrace(PTRACE_SETREGSET, pid, NT_PRSTATUS, &(struct iovec){&result, sizeof result});
}
#endif

static struct tracee *find(pid_t pid)
{
    for (size_t i = 0; i < TRACEES_MAX; i++) {
        if (tracees[i].pid == pid)
            return &tracees[i];
    }
    return NULL;
}

static struct tracee *adopt(pid_t pid)
{
    struct tracee *const tracee = find(0);
    struct fi_process process;

    if (tracee == NULL)
        errx(1, "too many processes");
    const struct tracee *const parent =
        fi_process_read(&process, pid) ? find(process.parent) : NULL;
    *tracee = (struct tracee){pid, parent != NULL ? parent->role + 1 : ROLES, false};
    return tracee;
}

static void at_system_call(struct tracee *tracee)
{
    struct __ptrace_syscall_info call = {0};

    ptrace(PTRACE_GET_SYSCALL_INFO, tracee->pid, sizeof call, &call);
    if (call.op == PTRACE_SYSCALL_INFO_ENTRY) {
        tracee->failing = board_due(board, tracee->role, (int)call.entry.nr);
        if (tracee->failing && board->fault.kills)
            kill(tracee->pid, SIGKILL);
        else if (tracee->failing && !board->fault.takes_effect)
            skip_call(tracee->pid);
    } else if (tracee->failing) {
        set_result(tracee->pid, -board->fault.error);
        tracee->failing = false;
    }
}

static void note_crash(const struct tracee *tracee, int number)
{
    struct __ptrace_syscall_info place = {0};
    char line[512], *rest;

    board->crash.signal = number;
    board->crash.role = tracee->role;
    ptrace(PTRACE_GET_SYSCALL_INFO, tracee->pid, sizeof place, &place);
    snprintf(line, sizeof line, "/proc/%d/maps", tracee->pid);
    FILE *const maps = fopen(line, "re");
    if (maps == NULL)
        return;
    while (fgets(line, sizeof line, maps) != NULL) {
        const char *const file = strchr(line, '/');

        if (file != NULL && strtoull(line, &rest, 16) <= place.instruction_pointer &&
            place.instruction_pointer < strtoull(rest + 1, NULL, 16))
            snprintf(board->crash.file, sizeof board->crash.file, "%s", file);
    }
    fclose(maps);
}

static bool is_courier(pid_t pid)
{
    struct fi_process process;
    return fi_process_read(&process, pid) && strcmp(process.name, "facein-courier") == 0;
}

/* Returns the signal to pass on. */
static int at_stop(struct tracee *tracee, int status)
{
    const int number = WSTOPSIG(status), event = status >> 16;

    if (number == SYSCALL_STOP)
        at_system_call(tracee);
    /* The registry command is the administrator's program, not FaceIn's. */
    if (event == PTRACE_EVENT_EXEC && tracee->role == MODULE_GRANDCHILD && !is_courier(tracee->pid))
        tracee->role = ROLES;
    if (number == SYSCALL_STOP || number == SIGSTOP || event != 0)
        return 0;
    for (size_t i = 0; i < FI_COUNT(crash_signals); i++) {
        if (number == crash_signals[i])
            note_crash(tracee, number);
    }
    return number;
}

/* Stopping at each call is slow, so only those that can still get the fault do. */
static void resume(const struct tracee *tracee, long signal_number)
{
    const bool watched =
        tracee->role < ROLES &&
        (board->fault.nth == 0 || tracee->role == board->fault.role || tracee->role == MODULE);

    ptrace(watched ? PTRACE_SYSCALL : PTRACE_CONT, tracee->pid, 0L, signal_number);
}

int main(int argc, char **argv)
{
    const long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                         PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL;
    int status;

    if (argc < 3)
        errx(2, "usage: fault_tracer module|client COMMAND...");
    board = board_open();
    const pid_t first = fork();
    if (first == 0) {
        if (ptrace(PTRACE_TRACEME, 0, 0L, 0L) == 0)
            execvp(argv[2], argv + 2);
        err(1, "%s", argv[2]);
    }
    if (waitpid(first, &status, 0) != first || ptrace(PTRACE_SETOPTIONS, first, 0L, options) != 0)
        err(1, "cannot trace %s", argv[2]);
    close(STDOUT_FILENO);
    tracees[0] = (struct tracee){first, strcmp(argv[1], "module") == 0 ? MODULE : BYSTANDER, false};
    ptrace(PTRACE_SYSCALL, first, 0L, 0L);
    for (pid_t pid; (pid = waitpid(-1, &status, __WALL)) > 0;) {
        struct tracee *const tracee = find(pid) != NULL ? find(pid) : adopt(pid);

        if (WIFSTOPPED(status))
            resume(tracee, at_stop(tracee, status));
        else
            tracee->pid = 0;
    }
    return 0;
}
