/*
 * Preloaded into every process of a sanitized root, so that a report is noticed even from a
 * process with no environment, no stderr and no right to open a file. See sanitizer.py.
 */
#include <fcntl.h>
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

#define REPORTS "/run/bench/sanitizer"

enum {
    SUMMARY_SIZE = 4096
};

static char *summary;

__attribute__((constructor)) static void map_summary(void)
{
    int fd = open(REPORTS "/summary", O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return;
    void *mapping = mmap(NULL, SUMMARY_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapping != MAP_FAILED)
        summary = mapping;
    close(fd);
}

/* Calls nothing, since the sanitizer intercepts libc and a sandbox may forbid system calls. */
static void note(const char *text)
{
    volatile char *end = summary;
    if (!end)
        return;
    while (*end)
        end++;
    while (*text && end < summary + SUMMARY_SIZE - 2)
        *end++ = *text++;
    if (end < summary + SUMMARY_SIZE - 1)
        *end = '\n';
}

const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0:log_path=" REPORTS "/report";
}

const char *__ubsan_default_options(void)
{
    return "print_summary=1:print_stacktrace=1:log_path=" REPORTS "/report";
}

void __asan_on_error(void)
{
    note("AddressSanitizer found an error");
}

void __ubsan_on_report(void)
{
    note("UndefinedBehaviorSanitizer found an error");
}

void __sanitizer_report_error_summary(const char *text)
{
    note(text);
}
