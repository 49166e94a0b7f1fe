/* The revoked list, usage files, keyring seals and settings. */
#include <inttypes.h>

#include "common/registry/counters.h"
#include "common/registry/keyring_edit.h"
#include "common/registry/revoked.h"
#include "common/settings/settings.h"
#include "tests/fuzz/support/fuzz.h"

PARSER('r', revoked_list)
{
    struct fi_lines lines = fi_lines_over(input);
    struct fi_revoked revoked;
    struct fi_span line;
    size_t count = 0;

    if (!explained(fi_revoked_parse(&revoked, input, &fault)))
        return;
    while (fi_lines_next(&lines, &line))
        count++;
    REQUIRE(revoked.count == count);
    for (size_t i = 0; i < count; i++) {
        lines = fi_lines_over(input);
        bool listed = false;
        while (!listed && fi_lines_next(&lines, &line))
            listed = fi_span_skip_caseless(&line, fi_key_id_text(&revoked.ids[i]).text);
        REQUIRE(listed && fi_revoked_has(&revoked, &revoked.ids[i]));
    }
    fi_revoked_free(&revoked);
}

PARSER('u', usage)
{
    struct fi_counter_file usage, again;
    char line[80] = "";

    if (!fi_counter_parse(&usage, input)) {
        REQUIRE(usage.counter == 0 && usage.last_use == 0);
        return;
    }
    fi_append(line, sizeof line, "facein-usage1 counter=%" PRIu32 " last-use=%" PRId64,
              usage.counter, usage.last_use);
    REQUIRE(fi_counter_parse(&again, fi_span_of(line)));
    REQUIRE(again.counter == usage.counter && again.last_use == usage.last_use);
}

PARSER('k', keyring)
{
    static struct fi_keyring keyring, again;
    static char text[FI_KEYRING_FILE_MAX], text_again[FI_KEYRING_FILE_MAX];
    struct fi_keyring_password password;

    if (!explained(fi_keyring_parse(&keyring, input, &fault))) {
        REQUIRE(keyring.count == 0 && !keyring.present);
        return;
    }
    REQUIRE(fi_keyring_format(&keyring, text));
    REQUIRE(fi_keyring_parse(&again, fi_span_of(text), &fault));
    REQUIRE(fi_keyring_format(&again, text_again) && strcmp(text, text_again) == 0);
    for (size_t i = 0; i < keyring.count; i++)
        REQUIRE(!fi_seal_open(&password, &keyring.seals[i], "bob", &(struct fi_keyring_secret){0}));
}

static bool mentions(struct fi_span text, const char *word)
{
    for (; text.length > 0; text.text++, text.length--) {
        struct fi_span rest = text;
        if (fi_span_skip_caseless(&rest, word))
            return true;
    }
    return false;
}

/* Values stay in range, and no check is relaxed but by name. */
static void require_sound(const struct fi_settings *settings, struct fi_span text)
{
    REQUIRE(settings->timeout >= 1 && settings->timeout <= FI_SECONDS_MAX);
    REQUIRE(settings->wait <= FI_SECONDS_MAX && settings->registry_timeout <= FI_SECONDS_MAX);
    REQUIRE(settings->registry[0] == '/' && settings->host_keys[0] == '/');
    REQUIRE(settings->registry_command[0] == '/' || settings->registry_command[0] == '\0');
    REQUIRE(settings->verification_required || mentions(text, "touch"));
    REQUIRE(!settings->ignore_unenrolled || mentions(text, "ignore"));
    REQUIRE(settings->routes.order[FI_ROUTE_END - 1] == FI_ROUTE_NONE);
    for (const enum fi_route *route = settings->routes.order; *route != FI_ROUTE_NONE; route++)
        REQUIRE(*route < FI_ROUTE_END && mentions(text, fi_route_name(*route)));
}

PARSER('s', setting)
{
    struct fi_settings settings;

    fi_settings_default(&settings);
    if (explained(fi_settings_apply(&settings, input, &fault)))
        require_sound(&settings, input);
}

PARSER('c', configuration)
{
    struct fi_damage damage = damage_checker();
    struct fi_settings settings;

    fi_settings_default(&settings);
    if (!explained(fi_settings_parse(&settings, input, "facein.conf", "sudo-i", &damage, &fault)))
        return;
    require_sound(&settings, input);
    REQUIRE(settings.conf[0] == '\0');
}
