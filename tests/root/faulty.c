/* Commits the named fault with nowhere to report it, to show that a sanitized root notices. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    close(STDERR_FILENO);
    /* NOLINTBEGIN(clang-analyzer-unix.Malloc): the faults are the point */
    char *volatile block = malloc(1);
    if (strcmp(argv[1], "leak") == 0) {
        block = NULL;
        return 0;
    }
    free(block);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
    if (strcmp(argv[1], "use_after_free") == 0)
        return *block;
    /* NOLINTEND(clang-analyzer-unix.Malloc) */
    volatile int largest = INT_MAX;
    return largest + argc;
}
