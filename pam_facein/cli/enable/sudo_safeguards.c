#include "pam_facein/cli/enable/sudo_safeguards.h"

#include "pam_facein/cli/enable/sudo_drop_in.h"
#include "pam_facein/cli/machine/enrol_advice.h"
#include "pam_facein/cli/machine/sudo_settings.h"
#include "pam_facein/cli/ui/command.h"

static bool report_unknown(const char *question, const struct sudoers_verdict *verdict)
{
    if (verdict->answer == ANSWER_UNKNOWN)
        cli_warn("cannot tell %s: %s; " SUDO_DOUBT_REMEDY, question, verdict->doubt.message);
    return verdict->answer == ANSWER_UNKNOWN;
}

static size_t keys_of_root(const struct people *people)
{
    for (size_t i = 0; i < people->count; i++) {
        if (people->items[i].account.uid == 0)
            return people->items[i].keys;
    }
    return 0;
}

static bool report_other_account(const struct people *people, const struct sudoers_verdict *asks)
{
    const struct sudoers_verdict target = people_ask_sudo(sudo_defaults_to_another_target);
    const size_t keys = keys_of_root(people);

    if (report_unknown("whose key sudo will ask for", &target))
        return true;
    if (target.answer == ANSWER_YES)
        cli_warn("sudo may ask for the key of %s (%s), not for the caller's, because of \"%s\" in "
                 "%s; remove that setting",
                 fi_shown(target.value.text).text, target.place.text, asks->statement.text,
                 asks->place.text);
    else if (keys < 2)
        cli_warn("sudo will ask for the key of root, who has %s, because of \"%s\" in %s; remove "
                 "that setting, or %s",
                 keys == 0 ? "none" : "no backup", asks->statement.text, asks->place.text,
                 enrol_advice("root").text);
    return target.answer == ANSWER_YES || keys < 2;
}

static bool report_possible_users(const struct people *people)
{
    for (size_t i = 0; i < people->count; i++) {
        const struct person *const person = &people->items[i];
        char question[sizeof(struct fi_shown) + 64] = "";

        if (person->account.uid == 0 || person->uses_sudo != ANSWER_UNKNOWN || person->keys > 0 ||
            !person->has_password)
            continue;
        const struct sudoers_verdict verdict = sudo_admits(&person->account);
        fi_append(question, sizeof question, "whether %s, who has no key, uses sudo",
                  fi_shown(person->account.name).text);
        return report_unknown(question, &verdict);
    }
    return false;
}

static bool report_asking_another(const struct people *people)
{
    const struct sudoers_verdict asks = people_ask_sudo(sudo_asks_for_another);

    return report_unknown("whose key sudo will ask for", &asks) ||
           (asks.answer == ANSWER_YES && report_other_account(people, &asks));
}

static bool report_waiver(void)
{
    const struct sudoers_verdict waives = people_ask_sudo(sudo_waives);

    if (waives.answer == ANSWER_YES)
        cli_warn("sudo will run commands with no key because of \"%s\" in %s; remove that",
                 waives.statement.text, waives.place.text);
    return report_unknown("whether sudo will always ask", &waives) || waives.answer == ANSWER_YES;
}

static bool report_setting(const struct sudo_setting *setting)
{
    if (!sudo_may_mention(setting->name))
        return false;
    const struct sudoers_verdict verdict = people_ask_sudo(setting->is_set);
    char question[128] = "";

    if (verdict.answer == ANSWER_YES)
        cli_warn("%s%s because of \"%s\" in %s; remove that setting",
                 setting->defeats_key ? "" : "warning: ", setting->effect, verdict.statement.text,
                 verdict.place.text);
    fi_append(question, sizeof question, "whether %s", setting->effect);
    return setting->defeats_key &&
           (report_unknown(question, &verdict) || verdict.answer == ANSWER_YES);
}

bool sudo_report_cache(void)
{
    const struct sudoers_verdict caches = people_ask_sudo(sudo_caches);

    if (report_unknown("whether sudo's cache is off", &caches) || caches.answer == ANSWER_NO)
        return caches.answer != ANSWER_NO;
    if (caches.value.set)
        cli_warn("warning: sudo keeps its cache because of \"%s\" in %s; remove that setting",
                 caches.statement.text, caches.place.text);
    else
        cli_warn("warning: sudo keeps its cache; check that /etc/sudoers, and /etc/sudoers-rs if "
                 "there is one, ends with \"@includedir %s\"",
                 SUDOERS_DROP_IN_DIRECTORY);
    return true;
}

bool sudo_report_dangers(const struct people *people, bool keep_cache)
{
    const struct sudoers_verdict readable = sudo_admits(&(struct account){.name = "root"});

    /* Rules that cannot be read would leave every question below open, for the same cause. */
    if (readable.answer == ANSWER_UNKNOWN && people_ask_sudo(sudo_admits).answer == ANSWER_UNKNOWN)
        return report_unknown("what sudo will do", &readable);
    bool found = report_asking_another(people);
    found |= report_waiver();
    for (const struct sudo_setting *setting = sudo_settings; setting->name != NULL; setting++)
        found |= report_setting(setting);
    found |= !keep_cache && sudo_report_cache();
    return report_possible_users(people) || found;
}
