/*
 * Preloaded into every process of a sanitized root. It copies reports to shared memory, so that
 * they are noticed even from a process with no environment, no stderr and no right to open a
 * file. sanitizer.py reads them.
 */
#include <fcntl.h>
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    REPORTS_SIZE = 16384
};

static volatile char *reports;

__attribute__((constructor)) static void map_reports(void)
{
    int fd = open("/run/bench/sanitizer-reports", O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return;
    void *mapping = mmap(NULL, REPORTS_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapping != MAP_FAILED)
        reports = mapping;
    close(fd);
}

/* Calls nothing, since the sanitizer intercepts libc and a sandbox may forbid system calls. */
void __sanitizer_on_print(const char *text)
{
    size_t end = 0;
    while (reports && end < REPORTS_SIZE && *text) {
        if (!reports[end])
            reports[end] = *text++;
        end++;
    }
}

const char *__asan_default_options(void)
{
    /* This library comes before ASan's, and replaces nothing that it intercepts. */
    return "verify_asan_link_order=0:color=never";
}

const char *__ubsan_default_options(void)
{
    return "print_stacktrace=1:print_summary=1:color=never";
}
