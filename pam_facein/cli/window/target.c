#include "pam_facein/cli/window/target.h"

#include <getopt.h>
#include <string.h>

#define SUDO_LETTERS "+Aa:BbC:c:D:Eeg:HiKklNnPp:R:r:SsT:t:U:u:Vv"
#define DOAS_LETTERS "+a:C:Lnsu:"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* Those that take no value are all 'n'. */
static const struct option sudo_words[] = {
    {"user", required_argument, NULL, 'u'},
    {"group", required_argument, NULL, 'g'},
    {"chdir", required_argument, NULL, 'D'},
    {"prompt", required_argument, NULL, 'p'},
    {"preserve-env", optional_argument, NULL, 'E'},
    {"preserve-groups", no_argument, NULL, 'n'},
    {"askpass", no_argument, NULL, 'n'},
    {"background", no_argument, NULL, 'n'},
    {"bell", no_argument, NULL, 'n'},
    {"edit", no_argument, NULL, 'n'},
    {"login", no_argument, NULL, 'n'},
    {"non-interactive", no_argument, NULL, 'n'},
    {"reset-timestamp", no_argument, NULL, 'n'},
    {"set-home", no_argument, NULL, 'n'},
    {"shell", no_argument, NULL, 'n'},
    {"stdin", no_argument, NULL, 'n'},
    {0},
};

/* sudo takes "./a=b" for a variable too, but sudo-rs runs it, whatever -u may follow. */
static bool sets_variable(const char *word)
{
    return word[0] != '=' && word[strspn(word, NAME_CHARACTERS)] == '=';
}

static const char *user_named(int count, char **words, bool is_sudo)
{
    const char *user = "root";

    optind = opterr = 0;
    for (;;) {
        const int before = optind > 0 ? optind : 1;
        const int letter =
            getopt_long(count, words, is_sudo ? SUDO_LETTERS : DOAS_LETTERS, sudo_words, NULL);

        if (letter == '?')
            return "root";
        if (letter == 'u')
            user = optarg;
        if (letter != -1)
            continue;
        /* sudo's options go on after NAME=value, though not after "--". */
        if (!is_sudo || optind != before || optind == count || strchr(words[optind], '=') == NULL)
            return user;
        if (!sets_variable(words[optind]))
            return "root";
        optind++;
    }
}

struct fi_shown target_of(const struct fi_challenge *challenge)
{
    struct fi_command command = challenge->command;
    char *words[FI_LONG_CHALLENGE_MAX + 2] = {command.program};
    int count = 1;

    if (strcmp(command.program, "su") == 0)
        return fi_shown(challenge->user);
    for (size_t at = 0; at < command.arguments_length; at += strlen(command.arguments + at) + 1)
        words[count++] = command.arguments + at;
    return fi_shown(user_named(count, words, strcmp(command.program, "doas") != 0));
}
