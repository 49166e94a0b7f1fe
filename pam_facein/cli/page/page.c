/* facein page: writes the static files that the phone opens. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/settings/settings.h"
#include "common/system/atomic_file.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/page/site.h"

#define NAME_ROOM 32

static bool choose_relay(struct fi_web_address *relay, const char *typed,
                         const struct fi_settings *settings, struct fi_fault *fault)
{
    *relay = settings->relay;
    if (typed != NULL && !fi_relay_parse(relay, fi_span_of(typed), fault))
        return fi_fail_at(fault, "--relay");
    if (strcmp(relay->origin, settings->page.origin) == 0)
        return fi_failf(fault, FI_BAD_INPUT,
                        "%s is also the origin of page=, so the relay could act as the page; give "
                        "each its own host name",
                        relay->origin);
    return true;
}

/* Files are replaced only beside an index of ours, or where they are the same already. */
static bool check_nothing_is_lost(const struct site *site, const char *directory,
                                  struct fi_fault *fault)
{
    for (size_t left = SITE_FILES; left > 0; left--) {
        const enum site_file file = (enum site_file)(left - 1);
        struct fi_file old;

        if (!site_read_file(&old, directory, file, fault))
            return false;
        const bool exists = old.text != NULL;
        const bool ours = exists && file == SITE_INDEX && site_is_our_index(fi_file_span(&old));
        const bool same = exists && site_matches(site, file, fi_file_span(&old));
        fi_file_free(&old);
        if (ours)
            return true;
        if (exists && !same)
            return fi_failf(fault, FI_BAD_INPUT,
                            "%s is not FaceIn's, and would be lost; name an empty or new directory",
                            fi_shown(fi_path_in(directory, site_file_name(file)).text).text);
    }
    return true;
}

/* The directory may be served meanwhile, so no file is ever there in part. */
static bool replace_file(const struct site *site, const char *directory, enum site_file file,
                         struct fi_fault *fault)
{
    const struct fi_path path = fi_path_in(directory, site_file_name(file));
    const struct fi_shown shown = fi_shown(path.text);
    struct fi_path temporary = fi_path_in(directory, ".facein-XXXXXX");
    const int fd = mkostemp(temporary.text, O_CLOEXEC);

    const bool ok =
        (fd >= 0 && fchmod(fd, 0644) == 0 && fi_write_all(fd, fi_file_span(&site->files[file])) &&
         fsync(fd) == 0 && rename(temporary.text, path.text) == 0) ||
        fi_fail_errno(fault, FI_FILE_UNWRITABLE, "cannot write %s", shown.text);
    if (fd >= 0)
        close(fd);
    if (fd >= 0 && !ok)
        unlink(temporary.text);
    return ok;
}

static bool write_site(const struct site *site, const char *directory, struct fi_fault *fault)
{
    if (strlen(directory) > FI_PATH_SIZE - NAME_ROOM)
        return fi_failf(fault, FI_BAD_INPUT, "the directory's name must have at most %d bytes",
                        FI_PATH_SIZE - NAME_ROOM);
    /* Nothing here is secret, and a web server must be able to read it. */
    umask(S_IWGRP | S_IWOTH);
    if (mkdir(directory, 0755) != 0 && errno != EEXIST)
        return fi_fail_errno(fault, FI_FILE_UNWRITABLE, "cannot make the directory %s",
                             fi_shown(directory).text);
    if (!check_nothing_is_lost(site, directory, fault))
        return false;
    for (enum site_file file = 0; file < SITE_FILES; file++) {
        if (!replace_file(site, directory, file, fault))
            return false;
    }
    return true;
}

static void advise(const char *directory, const struct fi_web_address *relay,
                   const struct fi_settings *settings)
{
    printf("Wrote the page for the relay %s into %s.\n", relay->url, fi_shown(directory).text);
    if (settings->page.url[0] != '\0') {
        printf("Upload its files to %s, then run 'sudo facein doctor'.\n", settings->page.url);
    } else {
        puts(
            "Upload its files to an HTTPS host name that serves nothing else. Whoever can change\n"
            "them decides what the phone shows, so keep that login off this machine.\n"
            "Open the page on the phone to check it, then see 'man facein-page' for what is next.");
    }
    if (settings->relay.url[0] != '\0' && strcmp(settings->relay.url, relay->url) != 0)
        cli_warn("this machine has relay=%s, which that page will not reach", settings->relay.url);
}

int run_page(const struct cli_call *call)
{
    const char *typed = NULL;
    const char *directory = NULL;
    const struct cli_argument arguments[] = {
        {"--relay URL", "the ntfy server; by default that of relay=", .value = &typed},
        {"DIR", "where to write the files; made if need be", .value = &directory},
        {0},
    };
    struct fi_settings settings;
    struct fi_web_address relay;
    struct site site = {0};
    struct fi_fault fault;

    cli_parse(call, arguments);
    if (!fi_settings_load(&settings, "", NULL, 0, NULL, &fault))
        return cli_status(false, &fault);
    if (typed == NULL && settings.relay.url[0] == '\0')
        cli_misuse(call, "name the ntfy server, as in --relay https://ntfy.example.com");
    const bool ok = choose_relay(&relay, typed, &settings, &fault) &&
                    site_make(&site, &relay, &fault) && write_site(&site, directory, &fault);
    site_free(&site);
    if (ok)
        advise(directory, &relay, &settings);
    return cli_status(ok, &fault);
}
