#include "pam_facein/cli/enable/doas_safeguards.h"

#include "pam_facein/cli/machine/doas.h"
#include "pam_facein/cli/ui/command.h"

static struct sudoers_verdict ask_for_anyone(const struct people *people, sudo_inquiry *inquiry)
{
    struct sudoers_verdict verdict = {.answer = ANSWER_NO};

    for (size_t i = 0; i < people->count && verdict.answer != ANSWER_YES; i++) {
        if (people->items[i].account.uid != 0)
            verdict = sudo_either(verdict, inquiry(&people->items[i].account));
    }
    return verdict;
}

bool doas_report_dangers(const struct people *people, bool keep_cache)
{
    const struct sudoers_verdict waives = ask_for_anyone(people, doas_waives);

    if (waives.answer == ANSWER_UNKNOWN) {
        cli_warn("cannot tell whom doas admits: %s; " DOAS_DOUBT_REMEDY, waives.doubt.message);
        return true;
    }
    if (waives.answer == ANSWER_YES)
        cli_warn("doas will run commands with no key because of \"%s\" in %s; remove nopass",
                 waives.statement.text, waives.place.text);
    const struct sudoers_verdict caches = ask_for_anyone(people, doas_caches);
    const bool remembers = caches.answer == ANSWER_YES && !keep_cache;
    if (remembers)
        cli_warn("after one touch, doas will need no key for five minutes because of \"%s\" in %s; "
                 "remove persist, or add --keep-sudo-cache",
                 caches.statement.text, caches.place.text);
    return remembers || waives.answer == ANSWER_YES;
}
