#include "pam_facein/cli/tokens/home_walk.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>

#include "pam_facein/cli/stack/buffer.h"

#define NAMES_PER_DIRECTORY 20000

static bool is_worth_entering(DIR *listing, const struct dirent *entry, dev_t device)
{
    static const char *const skipped[] = {"node_modules", "vendor", "site-packages", "pkg"};
    struct stat status;

    if (entry->d_name[0] == '.' || (entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN))
        return false;
    for (size_t i = 0; i < FI_COUNT(skipped); i++) {
        if (strcmp(entry->d_name, skipped[i]) == 0)
            return false;
    }
    return fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISDIR(status.st_mode) && status.st_dev == device;
}

/* What the owner cannot list, no process of the owner's can search either. */
static void read_directory(struct home_walk *walk, const char *directory, struct buffer *below,
                           void (*visit)(void *context, const char *path))
{
    DIR *const listing = opendir(directory);
    const struct dirent *entry;
    struct stat status;
    size_t names = 0;

    if (listing == NULL)
        return;
    const bool descends = below != NULL && fstat(dirfd(listing), &status) == 0;

    while ((entry = readdir(listing)) != NULL && names++ < NAMES_PER_DIRECTORY) {
        struct fi_path path = {""};

        if (!fi_append(path.text, sizeof path.text, "%s/%s", directory, entry->d_name)) {
            walk->cut_short = true;
            continue;
        }
        visit(walk->context, path.text);
        if (!descends || !is_worth_entering(listing, entry, status.st_dev))
            continue;
        if (walk->directories_left == 0) {
            walk->cut_short = true;
            continue;
        }
        walk->directories_left--;
        buffer_add(below, (struct fi_span){path.text, strlen(path.text) + 1});
    }
    walk->cut_short |= entry != NULL;
    closedir(listing);
}

void home_walk(struct home_walk *walk, const char *top, size_t depth,
               void (*visit)(void *context, const char *path))
{
    struct buffer level = {0}; /* paths, each followed by a NUL */

    buffer_add(&level, (struct fi_span){top, strlen(top) + 1});
    for (; depth > 0; depth--) {
        struct fi_span rest = fi_file_span(&level.content);
        struct buffer below = {0};
        struct fi_span path;

        while (fi_span_split(&rest, '\0', &path))
            read_directory(walk, path.text, depth > 1 ? &below : NULL, visit);
        walk->cut_short |= level.failed;
        fi_file_free(&level.content);
        level = below;
    }
    fi_file_free(&level.content);
}
