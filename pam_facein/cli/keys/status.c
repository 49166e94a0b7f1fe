#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "common/base/paths.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/enable/drop_in.h"
#include "pam_facein/cli/keys/key_session.h"
#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/machine/enrol_advice.h"
#include "pam_facein/cli/machine/user_keys.h"
#include "pam_facein/cli/ssh/client_keys.h"

#define STACKS "/etc/pam.d"
#define STACK_MAX ((size_t)256 * 1024)

static const char *lapse_of(const struct fi_credential *credential)
{
    if (credential->revoked)
        return " (revoked)";
    return fi_credential_expired(credential, fi_date_today()) ? " (expired)" : "";
}

static void print_enrolled(const char *user, const struct fi_credentials *credentials,
                           const struct fi_credentials *own)
{
    const char *separator = "";

    printf("Keys of %s:", fi_shown(user).text);
    for (size_t i = 0; i < credentials->count; i++, separator = ",") {
        const struct fi_credential *const credential = &credentials->items[i];
        printf("%s \"%s\"%s%s", separator, fi_shown(credential->label).text,
               credential->from_command ? " (from the registry command)" : "",
               lapse_of(credential));
    }
    for (size_t i = 0; i < own->count; i++) {
        if (fi_credentials_find(credentials, &own->items[i].id) != NULL)
            continue;
        printf("%s \"%s\" (for other machines; not enrolled here)%s", separator,
               fi_shown(own->items[i].label).text, lapse_of(&own->items[i]));
        separator = ",";
    }
    if (separator[0] == '\0')
        printf(" none; %s", enrol_advice(user).text);
    putchar('\n');
}

static void print_key(const struct attached_key *key, const struct fi_credentials *enrolled)
{
    printf("Attached: %s: ", fi_shown(key->name).text);
    if ((key->abilities & FI_KEY_ANSWERED) == 0) {
        puts(fi_reason_info(key->trouble)->sentence);
        return;
    }
    if (key->credential != NULL && fi_credentials_find(enrolled, &key->credential->id) == NULL)
        printf("%s \"%s\", for other machines",
               key->verdict == FI_MINE ? "holds" : "says that it is",
               fi_shown(key->credential->label).text);
    else if (key->credential != NULL)
        printf("%s \"%s\"%s", key->verdict == FI_MINE ? "enrolled as" : "says that it is",
               fi_shown(key->credential->label).text, lapse_of(key->credential));
    else
        fputs(key->verdict == FI_NOT_MINE ? "not enrolled" : "perhaps enrolled", stdout);
    if ((key->abilities & FI_KEY_HAS_PIN) == 0)
        fputs(", no PIN", stdout);
    else if (key->tries != FI_UNKNOWN)
        printf(", PIN set (tries left: %u)", key->tries);
    if ((key->abilities & FI_KEY_HAS_FINGERPRINT) != 0)
        fputs((key->abilities & FI_KEY_HAS_SCREEN) != 0 ? ", verifies on its own screen"
                                                        : ", fingerprint",
              stdout);
    putchar('\n');
    if (key->credential == NULL && key->verdict == FI_CANNOT_TELL)
        printf("  %s\n", fi_reason_info(key->trouble)->sentence);
}

static void print_attached(const struct fi_credentials *enrolled, const struct fi_credentials *own)
{
    struct fi_credentials all = {0};
    struct attached_keys keys;
    struct fi_fault fault;
    bool room = true;

    for (size_t i = 0; room && i < enrolled->count + own->count; i++) {
        const struct fi_credential *const next =
            i < enrolled->count ? &enrolled->items[i] : &own->items[i - enrolled->count];

        room =
            fi_credentials_find(&all, &next->id) != NULL || fi_credentials_add(&all, next, &fault);
    }
    if (!key_inspect(&keys, &all, 0, &fault))
        printf("Attached: %s\n", fault.reason == FI_NO_KEY ? "no key" : fault.message);
    for (size_t i = 0; i < keys.count; i++)
        print_key(&keys.items[i], enrolled);
    fi_credentials_free(&all);
}

static bool names_module(const char *service)
{
    const struct fi_path path = fi_path_in(STACKS, service);
    const int fd = open(path.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct fi_file file = {0};
    struct fi_fault fault;
    struct fi_span line;
    bool found = false;

    if (fd < 0)
        return false;
    if (fi_file_read(&file, fd, path.text, STACK_MAX, &fault)) {
        struct fi_lines lines = fi_lines_over(fi_file_span(&file));
        while (!found && fi_lines_next(&lines, &line))
            found = memmem(line.text, line.length, "pam_facein.so", 13) != NULL;
    }
    fi_file_free(&file);
    close(fd);
    return found;
}

static void print_services(void)
{
    struct dirent **entries = NULL;
    const int count = scandir(STACKS, &entries, NULL, alphasort);
    size_t shown = 0;

    fputs("PAM files that use FaceIn:", stdout);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.' && names_module(entries[i]->d_name))
            printf("%s %s", shown++ > 0 ? "," : "", fi_shown(entries[i]->d_name).text);
        free(entries[i]);
    }
    free(entries);
    puts(shown == 0 ? " none\nTo start using it here: sudo facein setup" : "");
    if (sshd_was_open_to_sk())
        puts("sshd also admits the registry's OpenSSH sk keys from stock ssh (--allow-sk).");
}

int run_status(const struct cli_call *call)
{
    struct account account;
    struct fi_settings settings;
    struct fi_credentials credentials = {0};
    struct fi_credentials own = {0};
    struct fi_damage damage = {.report = cli_report_damage};
    struct fi_fault fault;

    cli_parse(call, (const struct cli_argument[]){{0}});
    puts("FaceIn " FI_VERSION);
    if (!client_keys_read(&own, &fault) && fault.reason != FI_BAD_INPUT)
        cli_warn("%s", fault.message);
    const bool ok = account_find(&account, NULL, &fault) &&
                    account_settings(&settings, "", &fault) &&
                    user_keys_load(&credentials, &settings, account.name, &damage, &fault);
    if (ok)
        print_enrolled(account.name, &credentials, &own);
    print_attached(&credentials, &own);
    print_services();
    fi_credentials_free(&own);
    fi_credentials_free(&credentials);
    return cli_status(ok, &fault);
}
