#include "pam_facein/cli/machine/expiry.h"

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "pam_facein/cli/machine/user_keys.h"
#include "pam_facein/cli/ui/command.h"

uint32_t expiry_of(const struct person *person, const struct fi_settings *settings)
{
    struct fi_credentials list = {0};
    struct fi_damage damage = {0};
    struct fi_fault ignored;
    const bool loaded = person->administrator && person->keys > 0 &&
                        user_keys_load(&list, settings, person->account.name, &damage, &ignored);
    const uint32_t day = loaded ? fi_credentials_ending(&list, fi_date_today()) : 0;

    fi_credentials_free(&list);
    return day;
}

void expiry_report(const struct people *people, const struct fi_settings *settings)
{
    for (size_t i = 0; i < people->count; i++) {
        const uint32_t day = expiry_of(&people->items[i], settings);

        if (day != 0)
            cli_warn("warning: the last key of %s expires on %s; enrol another before then",
                     fi_shown(people->items[i].account.name).text, fi_date_text(day).text);
    }
}
