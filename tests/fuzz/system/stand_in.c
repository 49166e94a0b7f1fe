#include "tests/fuzz/system/stand_in.h"

#include <fcntl.h>
#include <stdio.h>

#include "tests/unit/support/files.h"

#define STAND_IN SCRATCH "/stand-in"

int __real_open64(const char *path, int flags, mode_t mode);
FILE *__real_fopen64(const char *path, const char *mode);

static const char *replaced;

void stand_in_for(const char *ending, struct fi_span text)
{
    files_reset();
    put_span(STAND_IN, text);
    replaced = ending;
}

static const char *diverted(const char *path)
{
    const size_t length = strlen(path);
    const bool ends_so = replaced != NULL && length >= strlen(replaced) &&
                         strcmp(path + length - strlen(replaced), replaced) == 0;

    return ends_so ? STAND_IN : path;
}

int __wrap_open64(const char *path, int flags, mode_t mode)
{
    return __real_open64(diverted(path), flags, mode);
}

FILE *__wrap_fopen64(const char *path, const char *mode)
{
    return __real_fopen64(diverted(path), mode);
}
