/*
 * Loaded through /etc/ld.so.preload. In fault_driver, the prover and the courier it redirects the
 * entries of the global offset tables: each named import of those or the module, and the allocator
 * of every library. Once loaded it makes no system call that the worker's filter would refuse.
 */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "tests/faults/board.h"

/* On x86-64 and AArch64 a call with ten integers passes on any shorter list unchanged. */
#define PARAMETERS long a, long b, long c, long d, long e, long f, long g, long h, long i, long j
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j
typedef long (*target)(long, ...);
typedef long (*wrapper)(PARAMETERS);

static struct board *board;
static int role;
static target targets[NAMES];

static void *at(uintptr_t address)
{
    return (void *)address; /* NOLINT(performance-no-int-to-ptr): ELF tables hold integers */
}

static void note_crash(int number, siginfo_t *details, void *context)
{
    const mcontext_t *const registers = &((const ucontext_t *)context)->uc_mcontext;
#if defined(__x86_64__)
    const uintptr_t instruction = (uintptr_t)registers->gregs[REG_RIP];
#else
    const uintptr_t instruction = registers->pc;
#endif
    Dl_info place;

    (void)details;
    board->crash.signal = number;
    board->crash.role = role;
    if (dladdr(at(instruction), &place) != 0)
        strncpy(board->crash.file, place.dli_fname, sizeof board->crash.file - 1);
    _exit(1);
}

static void watch_for_crashes(void)
{
    const struct sigaction action = {.sa_sigaction = note_crash, .sa_flags = SA_SIGINFO};
    sigset_t crashes;

    sigemptyset(&crashes);
    for (size_t i = 0; i < sizeof crash_signals / sizeof *crash_signals; i++) {
        sigaction(crash_signals[i], &action, NULL);
        sigaddset(&crashes, crash_signals[i]);
    }
    sigprocmask(SIG_UNBLOCK, &crashes, NULL);
}

static __attribute__((noinline)) long call(int slot, PARAMETERS)
{
    const char *const name = board->names[slot];

    if (board_due(board, role, slot)) {
        if (board->fault.takes_effect)
            targets[slot](ARGUMENTS);
        errno = board->fault.error;
        return board->fault.result;
    }
    const long result = targets[slot](ARGUMENTS);
    if ((int)result == 0 && (strcmp(name, "fork") == 0 || strcmp(name, "_Fork") == 0)) {
        role++;
        watch_for_crashes();
    }
    return result;
}

/* clang-format off */
#define SIXTEEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) \
    X(n##8) X(n##9) X(n##a) X(n##b) X(n##c) X(n##d) X(n##e) X(n##f)
#define EVERY_SLOT(X) SIXTEEN(X, 0x0) SIXTEEN(X, 0x1) SIXTEEN(X, 0x2) SIXTEEN(X, 0x3) \
    SIXTEEN(X, 0x4) SIXTEEN(X, 0x5) SIXTEEN(X, 0x6) SIXTEEN(X, 0x7) SIXTEEN(X, 0x8) \
    SIXTEEN(X, 0x9) SIXTEEN(X, 0xa) SIXTEEN(X, 0xb) SIXTEEN(X, 0xc) SIXTEEN(X, 0xd) \
    SIXTEEN(X, 0xe) SIXTEEN(X, 0xf)
#define DEFINE(slot) static long wrapper_##slot(PARAMETERS) { return call(slot, ARGUMENTS); }
#define LIST(slot) wrapper_##slot,
EVERY_SLOT(DEFINE)
static const wrapper wrappers[NAMES] = {EVERY_SLOT(LIST)};
/* clang-format on */

static void redirect(uintptr_t entry, const char *name, bool ours)
{
    const uintptr_t page = (uintptr_t)getpagesize();

    for (int slot = ours ? ALLOCATORS : 0; slot < (ours ? NAMES : ALLOCATORS); slot++) {
        if (name[0] != board->names[slot][0] || strcmp(name, board->names[slot]) != 0)
            continue;
        if (mprotect(at(entry & ~(page - 1)), page, PROT_READ | PROT_WRITE) != 0)
            abort();
        /* FaceIn is linked with -z now, so its entries are already resolved. */
        if (ours)
            targets[slot] = *(target *)at(entry);
        *(wrapper *)at(entry) = wrappers[slot];
    }
}

static uintptr_t dynamic_value(const struct dl_phdr_info *object, Elf64_Sxword tag)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type != PT_DYNAMIC)
            continue;
        for (const Elf64_Dyn *entry = at(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
             entry->d_tag != DT_NULL; entry++) {
            if (entry->d_tag == tag)
                return entry->d_un.d_val;
        }
    }
    return 0;
}

static void redirect_table(const struct dl_phdr_info *object, Elf64_Sxword table, Elf64_Sxword size,
                           bool ours)
{
    const Elf64_Rela *const relocations = at(dynamic_value(object, table));
    const size_t count = dynamic_value(object, size) / sizeof *relocations;
    const Elf64_Sym *const symbols = at(dynamic_value(object, DT_SYMTAB));
    const char *const strings = at(dynamic_value(object, DT_STRTAB));

    for (size_t i = table == DT_RELA ? dynamic_value(object, DT_RELACOUNT) : 0; i < count; i++) {
        const size_t symbol = ELF64_R_SYM(relocations[i].r_info);
        if (symbol != 0)
            redirect(object->dlpi_addr + relocations[i].r_offset, strings + symbols[symbol].st_name,
                     ours);
    }
}

static int redirect_object(struct dl_phdr_info *object, size_t size, void *unused)
{
    const bool is_program = object->dlpi_name[0] == '\0';
    const bool ours = is_program || strstr(object->dlpi_name, "/pam_facein.so") != NULL;

    (void)size, (void)unused;
    if ((is_program && role == MODULE) || strstr(object->dlpi_name, "fault_injector") != NULL)
        return 0;
    redirect_table(object, DT_RELA, DT_RELASZ, ours);
    redirect_table(object, DT_JMPREL, DT_PLTRELSZ, ours);
    return 0;
}

static __attribute__((constructor)) void start(void)
{
    const bool is_driver = strcmp(program_invocation_short_name, "fault_driver") == 0;
    const bool is_courier = strcmp(program_invocation_short_name, "facein-courier") == 0;

    if (!is_driver && !is_courier && strcmp(program_invocation_short_name, "facein-prover") != 0)
        return;
    board = board_open();
    role = is_driver ? MODULE : getppid() == board->driver ? MODULE_CHILD : CLIENT_PROVER;
    if (is_courier)
        role = MODULE_GRANDCHILD;
    targets[0] = (target)(void (*)(void))malloc;
    targets[1] = (target)(void (*)(void))calloc;
    targets[2] = (target)(void (*)(void))realloc;
    watch_for_crashes();
    dl_iterate_phdr(redirect_object, NULL);
}
