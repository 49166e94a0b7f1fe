#include "pam_facein/cli/enable/sshd_safeguards.h"

#include "common/base/escape.h"
#include "pam_facein/cli/enable/drop_in.h"
#include "pam_facein/cli/machine/sshd_access.h"
#include "pam_facein/cli/ui/command.h"

static bool report_exceptions(const struct sshd_settings *sshd, bool only, bool admits_sk)
{
    const bool found = sshd->match_stops_interactive || sshd->match_sets_methods ||
                       (admits_sk && sshd->match_names_methods);

    if (found)
        cli_warn("a Match block in sshd's configuration sets AuthenticationMethods or "
                 "KbdInteractiveAuthentication, and %s; remove that line",
                 only ? "would override --only" : "its logins may not reach the key");
    return found;
}

static bool report_factors(const struct sshd_settings *sshd)
{
    const bool kept = sshd_keeps_methods(sshd);
    const bool dropped = !kept && sshd_methods_of(sshd).has_chain;

    if (kept)
        cli_warn("sshd's 'AuthenticationMethods %s' is kept, so a login needs its other factor as "
                 "well as the key",
                 fi_shown(sshd->methods).text);
    if (dropped)
        cli_warn("--only would replace sshd's 'AuthenticationMethods %s' by the key alone, and so "
                 "drop a required factor; to keep one, set it to publickey," SSHD_INTERACTIVE,
                 fi_shown(sshd->methods).text);
    return dropped;
}

static size_t report_ways(const struct sshd_settings *sshd)
{
    size_t count = 0;

    for (const struct sshd_way *way = sshd_ways; way->keyword != NULL; way++) {
        if (!sshd_has_way(sshd, way) || (way->by_key_file && !sshd->public_key))
            continue;
        cli_warn("cannot tell who would lose sshd: under %s it admits %s; enrol those people, and "
                 "turn that off",
                 way->keyword, way->admits);
        count++;
    }
    return count;
}

static bool lacks_other_factor(const struct sshd_settings *sshd, const struct person *person)
{
    const bool lacks = sshd_keeps_methods(sshd) && !person->has_ssh_keys && sshd->ways == 0;

    if (lacks)
        cli_warn("%s has no authorized key file for the other factor that sshd's "
                 "AuthenticationMethods needs; add one",
                 fi_shown(person->account.name).text);
    return lacks;
}

static bool gets_in(const struct sshd_settings *sshd, const struct fi_settings *settings,
                    const struct person *person)
{
    const bool by_sk_key =
        settings->admits_sk && person_sk_keys(person->account.name, settings) > 0;
    struct sshd_obstacle obstacle;

    if (sshd_lets_in(sshd, &person->account, by_sk_key, &obstacle))
        return !lacks_other_factor(sshd, person);
    cli_warn("%s", obstacle.fault.message);
    return false;
}

static bool can_administer(const struct person *person)
{
    return person->administrator && person->keys > 0;
}

/* Whoever ran sudo must get in. For plain root, any administrator will do. */
static bool report_shut_out(const struct sshd_settings *sshd, const struct fi_settings *settings,
                            const struct people *people)
{
    struct account invoker;
    struct fi_fault ignored;
    const bool by_sudo = account_find(&invoker, NULL, &ignored) && invoker.uid != 0;
    size_t asked = 0;

    for (size_t i = 0; by_sudo && i < people->count; i++) {
        if (people->items[i].account.uid == invoker.uid && can_administer(&people->items[i]))
            return !gets_in(sshd, settings, &people->items[i]);
    }
    /* Root is listed first, and is the least likely to be let in. */
    for (size_t i = people->count; i > 0 && asked < SSHD_ACCOUNTS_ASKED_MAX; i--) {
        if (!can_administer(&people->items[i - 1]))
            continue;
        if (gets_in(sshd, settings, &people->items[i - 1]))
            return false;
        asked++;
    }
    return asked > 0;
}

size_t sshd_report_dangers(const struct sshd_settings *sshd, const struct fi_settings *settings,
                           const struct people *people, bool only)
{
    size_t dangers = report_exceptions(sshd, only, settings->admits_sk);

    dangers += report_shut_out(sshd, settings, people);
    if (only)
        dangers += report_factors(sshd);
    if (only && !sshd_demands_facein(sshd))
        dangers += report_ways(sshd);
    return dangers;
}
