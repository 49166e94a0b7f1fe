/* A FIDO2 and U2F security key in software, for tests only: it protects nothing. */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ctaphid.h"
#include "state.h"

static int usage(void)
{
    puts("usage: softkey DIR pty|uhid           be the key kept in DIR, until killed\n"
         "       softkey DIR set NAME=VALUE...  change switches, plugged in or not\n"
         "       softkey DIR show               print them\n"
         "       softkey DIR touch              touch the key\n"
         "       softkey DIR reject             press its Reject button\n"
         "A new DIR is a new key; a copy of DIR/state is a clone. DIR/events is its log.\n"
         "Switches, with the default first:");
    switches_print_help();
    return 2;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return usage();
    const char *directory = argv[1], *action = argv[2];
    if ((mkdir(directory, 0700) != 0 && errno != EEXIST) || chdir(directory) != 0)
        err(1, "%s", directory);
    state_open();

    if (strcmp(action, "set") == 0) {
        for (int i = 3; i < argc; i++) {
            if (!switches_assign(argv[i]))
                errx(2, "bad switch %s; run softkey alone for the list", argv[i]);
        }
    } else if (strcmp(action, "show") == 0) {
        switches_print_values();
    } else if (strcmp(action, "touch") == 0) {
        key->touches++;
    } else if (strcmp(action, "reject") == 0) {
        key->rejections++;
    } else if (strcmp(action, pty_transport.name) == 0) {
        ctaphid_serve(&pty_transport);
    } else if (strcmp(action, uhid_transport.name) == 0) {
        ctaphid_serve(&uhid_transport);
    } else {
        return usage();
    }
    return 0;
}
