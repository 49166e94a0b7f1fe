#include "pam_facein/cli/page/site.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/base/paths.h"

#define INDEX_MARK "<meta name=\"facein-relay\""

static const char *const names[SITE_FILES] = {
    [SITE_LICENCES] = "licences.txt",
    [SITE_STYLE] = "page.css",
    [SITE_SCRIPT] = "page.js",
    [SITE_INDEX] = "index.html",
};

const char *site_file_name(enum site_file file)
{
    return names[file];
}

bool site_read_file(struct fi_file *content, const char *directory, enum site_file file,
                    struct fi_fault *fault)
{
    const struct fi_path path = fi_path_in(directory, names[file]);
    const struct fi_shown shown = fi_shown(path.text);
    const int fd = open(path.text, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

    *content = (struct fi_file){0};
    if (fd < 0)
        return errno == ENOENT ||
               fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot open %s", shown.text);
    const bool ok = fi_file_read(content, fd, path.text, SITE_FILE_MAX, fault);
    close(fd);
    return ok;
}

static bool read_installed(struct fi_file *content, enum site_file file, struct fi_fault *fault)
{
    return site_read_file(content, FI_PAGE_DIRECTORY, file, fault) &&
           (content->text != NULL ||
            fi_failf(fault, FI_FILE_UNREADABLE,
                     FI_PAGE_DIRECTORY "/%s is missing; install libpam-facein-web, or build with "
                                       "-DFACEIN_WEB=ON",
                     names[file]));
}

/* A parsed address holds no character that means anything to HTML or to the policy. */
static bool fill_in(struct fi_file *index, const char *blank, const char *address,
                    struct fi_fault *fault)
{
    const char *const found = strstr(index->text, blank);
    char *filled;

    if (found == NULL)
        return fi_failf(fault, FI_FILE_DAMAGED,
                        FI_PAGE_DIRECTORY "/%s lacks %s; install libpam-facein-web again",
                        names[SITE_INDEX], blank);
    const int length = asprintf(&filled, "%.*s%s%s", (int)(found - index->text), index->text,
                                address, found + strlen(blank));
    if (length < 0)
        return fi_fail(fault, FI_NO_MEMORY);
    fi_file_free(index);
    *index = (struct fi_file){filled, (size_t)length};
    return true;
}

bool site_make(struct site *site, const struct fi_web_address *relay, struct fi_fault *fault)
{
    *site = (struct site){0};
    if (relay->host[0] == '[')
        return fi_failf(fault, FI_BAD_INPUT,
                        "a page's security policy cannot name an IPv6 address; give the relay a "
                        "host name");
    for (enum site_file file = 0; file < SITE_FILES; file++) {
        if (!read_installed(&site->files[file], file, fault))
            return false;
    }
    return fill_in(&site->files[SITE_INDEX], "@RELAY_ORIGIN@", relay->origin, fault) &&
           fill_in(&site->files[SITE_INDEX], "@RELAY@", relay->url, fault);
}

void site_free(struct site *site)
{
    for (enum site_file file = 0; file < SITE_FILES; file++)
        fi_file_free(&site->files[file]);
}

bool site_is_our_index(struct fi_span text)
{
    return memmem(text.text, text.length, INDEX_MARK, strlen(INDEX_MARK)) != NULL;
}

bool site_matches(const struct site *site, enum site_file file, struct fi_span text)
{
    const struct fi_file *const ours = &site->files[file];

    return text.length == ours->length && memcmp(text.text, ours->text, text.length) == 0;
}
