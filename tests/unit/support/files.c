#include "tests/unit/support/files.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>

#define TEXT_SIZE 65536

char damage_reports[8192];

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void files_reset(void)
{
    static const char *const paths[] = {SCRATCH, FI_ETC_DIRECTORY, FI_STATE_DIRECTORY,
                                        FI_CONFIGURATION_FILE};

    ck_assert_msg(exists("/run/bench/tools"), "this needs ROOT_TEST, and tests/root/enter");
    for (size_t i = 0; i < FI_COUNT(paths); i++)
        ck_assert(!exists(paths[i]) || nftw(paths[i], remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
    umask(022);
    ck_assert_int_eq(mkdir(SCRATCH, 0755), 0);
    ck_assert_int_eq(mkdir(FI_ETC_DIRECTORY, 0755), 0);
    ck_assert_int_eq(mkdir(FI_REGISTRY_DIRECTORY, 0755), 0);
}

void put_span(const char *path, struct fi_span text)
{
    const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);

    ck_assert_msg(fd >= 0, "cannot create %s", path);
    ck_assert_int_eq(write(fd, text.text, text.length), text.length);
    close(fd);
}

void put(const char *path, const char *text)
{
    put_span(path, fi_span_of(text));
}

const char *content_of(const char *path)
{
    static char text[TEXT_SIZE];
    const int fd = open(path, O_RDONLY);
    const ssize_t length = read(fd, text, sizeof text);

    ck_assert_msg(length >= 0 && length < TEXT_SIZE, "cannot read %s whole", path);
    text[length] = '\0';
    close(fd);
    return text;
}

struct stat status_of(const char *path)
{
    struct stat status;

    ck_assert_msg(lstat(path, &status) == 0, "%s does not exist", path);
    return status;
}

bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

static void move_aside(const char *path, char aside[static 256])
{
    snprintf(aside, 256, "%s.%d", path, getpid());
    ck_assert_int_eq(rename(path, aside), 0);
}

void spoil(const char *path, int way)
{
    const mode_t mode = status_of(path).st_mode & 0777;
    char aside[256];

    switch (way) {
    case 0:
        ck_assert_int_eq(chown(path, NOBODY, 0), 0);
        break;
    case 1:
        ck_assert_int_eq(chmod(path, mode | S_IWGRP), 0);
        break;
    case 2:
        ck_assert_int_eq(chmod(path, mode | S_IWOTH), 0);
        break;
    case 3:
        ck_assert_int_eq(chmod(path, S_ISVTX | 0777), 0);
        break;
    case 4:
        move_aside(path, aside);
        ck_assert_int_eq(symlink(aside, path), 0);
        break;
    case 5:
        move_aside(path, aside);
        ck_assert_int_eq(symlink(SCRATCH "/nowhere", path), 0);
        break;
    default:
        move_aside(path, aside);
        ck_assert_int_eq(mkfifo(path, 0644), 0);
    }
}

const char *saved_as(const char *text, int way)
{
    static const struct {
        const char *start, *line_end, *space, *last_line_end;
    } savings[SAVINGS] = {
        {"", "\n", " ", "\n"},
        {"", "\r\n", " ", "\r\n"},
        {"", "\r", " ", "\r"},
        {"\xef\xbb\xbf", "\r\n", " ", ""},
        {"", "\n", " ", ""},
        {"\n\n", "\n\n# remark\n \n", " ", "\n\n"},
        {" \t", " \t\n  ", " \t ", "  \n "},
        {"\xc2\xa0", "\xc2\xa0\n", "\xc2\xa0", "\xc2\xa0"},
    };
    static char saved[TEXT_SIZE];

    snprintf(saved, sizeof saved, "%s", savings[way].start);
    for (; *text != '\0'; text++) {
        const char plain[] = {*text, '\0'};
        const char *const line_end =
            text[1] == '\0' ? savings[way].last_line_end : savings[way].line_end;
        fi_append(saved, sizeof saved, "%s",
                  *text == '\n'  ? line_end
                  : *text == ' ' ? savings[way].space
                                 : plain);
    }
    return saved;
}

static void record(void *context, const char *message)
{
    fi_append(context, sizeof damage_reports, "%s\n", message);
}

struct fi_damage damage_recorder(void)
{
    damage_reports[0] = '\0';
    return (struct fi_damage){.report = record, .context = damage_reports};
}
