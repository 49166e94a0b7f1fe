#include "pam_facein/prover/sandbox.h"

#include <errno.h>
#include <grp.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's overflow id. Undumpable, a worker is closed to other processes that have it too. */
#define NOBODY 65534

#if defined(__x86_64__) && !defined(__ILP32__)
#define ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__aarch64__) && defined(__AARCH64EL__)
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#elif defined(__arm__) && defined(__ARMEL__)
#define ARCHITECTURE AUDIT_ARCH_ARM
#elif defined(__riscv) && __riscv_xlen == 64
#define ARCHITECTURE AUDIT_ARCH_RISCV64
#elif defined(__powerpc64__) && defined(__LITTLE_ENDIAN__)
#define ARCHITECTURE AUDIT_ARCH_PPC64LE
#else
#error "no seccomp filter for this architecture"
#endif

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define ALLOW(call)                                                                                \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1),                                         \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

/*
 * Other calls fail instead of killing, so that a new C library's habits lock nobody out. None here
 * can block or catch a signal, so a worker cannot outlive its alarm.
 */
static bool filter_system_calls(void)
{
    struct sock_filter rules[] = {
        LOAD(arch),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ARCHITECTURE, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        LOAD(nr),
        ALLOW(read),
        ALLOW(write),
        ALLOW(sendto),
        ALLOW(recvfrom),
        ALLOW(ppoll),
        ALLOW(close),
        ALLOW(brk),
        ALLOW(munmap),
        ALLOW(mremap),
        ALLOW(madvise),
        ALLOW(futex),
        ALLOW(getrandom),
        ALLOW(getpid),
        ALLOW(clock_gettime),
        ALLOW(clock_nanosleep),
        ALLOW(rt_sigreturn),
        ALLOW(sigaltstack), /* harmless, and AddressSanitizer asks before every exit */
        ALLOW(restart_syscall),
        ALLOW(exit_group),
#ifdef SYS_poll
        ALLOW(poll),
#endif
#ifdef SYS_send
        ALLOW(send),
        ALLOW(recv),
#endif
#ifdef SYS_mmap2
        ALLOW(mmap2),
        ALLOW(ppoll_time64),
        ALLOW(futex_time64),
        ALLOW(clock_gettime64),
        ALLOW(clock_nanosleep_time64),
#else
        ALLOW(mmap),
#endif
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
    };
    const struct sock_fprog program = {.len = FI_COUNT(rules), .filter = rules};

    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

static bool become(uid_t user, gid_t group)
{
    /* Changing ids resets dumpability, so it is turned off afterwards. */
    return (geteuid() != 0 || setgroups(0, NULL) == 0) && setresgid(group, group, group) == 0 &&
           setresuid(user, user, user) == 0 && prctl(PR_SET_DUMPABLE, 0) == 0;
}

bool sandbox_become_caller(void)
{
    return become(getuid(), getgid());
}

bool sandbox_enter(void)
{
    /* A caller that has set root aside for a moment still has it as its real id. */
    const bool has_root = geteuid() == 0 || getuid() == 0;

    return (has_root ? seteuid(0) == 0 && become(NOBODY, NOBODY) : sandbox_become_caller()) &&
           filter_system_calls();
}
