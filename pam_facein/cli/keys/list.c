#include <stdio.h>
#include <time.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "common/base/paths.h"
#include "common/registry/counters.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/keys/registry_walk.h"
#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/machine/enrol_advice.h"
#include "pam_facein/cli/ui/json.h"

#define ROW "%-12s %-16s %-32s %-5s %-8s %-10s %s\n"

struct listing {
    bool json;
    struct fi_settings settings;
    struct fi_directory state;
    size_t rows;
};

struct moment {
    char text[32];
};

static struct moment moment_of(int64_t seconds)
{
    const time_t when = seconds;
    struct moment out = {""};
    struct tm parts;

    if (seconds > 0 && gmtime_r(&when, &parts) != NULL)
        strftime(out.text, sizeof out.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return out;
}

static const char *status_of(const struct fi_credential *credential)
{
    if (credential->revoked)
        return "revoked";
    return fi_credential_expired(credential, fi_date_today()) ? "expired" : "active";
}

static void print_json(const char *user, const struct fi_credential *credential,
                       const struct fi_counter_file *usage)
{
    const struct fi_date_text added = fi_date_text(credential->added);
    const struct fi_date_text expires = fi_date_text(credential->expires);
    const struct moment last_use = moment_of(usage->last_use);
    const char *separator = "";

    json_member("  {", "user", user);
    json_member(", ", "label", credential->label);
    json_member(", ", "id", fi_key_id_text(&credential->id).text);
    json_member(", ", "type", credential->suite->name);
    json_member(", ", "rp_id", credential->rp_id);
    json_member(", ", "status", status_of(credential));
    json_member(", ", "added", credential->added != 0 ? added.text : NULL);
    json_member(", ", "expires", credential->expires != 0 ? expires.text : NULL);
    json_member(", ", "last_use", last_use.text[0] != '\0' ? last_use.text : NULL);
    printf(", \"counter\": %u, \"always_verify\": %s, \"routes\": [", usage->counter,
           credential->always_verify ? "true" : "false");
    for (enum fi_route route = FI_ROUTE_LOCAL; route < FI_ROUTE_END; route++) {
        if (fi_route_listed_as(route) == route && fi_credential_serves(credential, route)) {
            printf("%s\"%s\"", separator, fi_route_name(route));
            separator = ", ";
        }
    }
    putchar(']');
    if (fi_credential_is_web(credential))
        json_member(", ", "origin", credential->origin);
    fputs(credential->from_command ? ", \"source\": \"command\"}" : "}", stdout);
}

static void print_credential(struct listing *listing, const char *user,
                             const struct fi_credential *credential)
{
    struct fi_counter_file usage;
    struct fi_fault fault;

    if (!fi_counter_read(&usage, &listing->state, &credential->id, &fault))
        cli_warn("%s", fault.message);
    if (listing->json) {
        fputs(listing->rows > 0 ? ",\n" : "\n", stdout);
        print_json(user, credential, &usage);
    } else {
        const struct fi_date_text expires = fi_date_text(credential->expires);
        const struct moment last_use = moment_of(usage.last_use);
        if (listing->rows == 0)
            printf(ROW, "USER", "LABEL", "ID", "TYPE", "STATUS", "EXPIRES", "LAST USE");
        printf(ROW, fi_shown(user).text, fi_shown(credential->label).text,
               fi_key_id_text(&credential->id).text, credential->suite->name, status_of(credential),
               credential->expires != 0 ? expires.text : "never",
               last_use.text[0] != '\0' ? last_use.text : "never");
    }
    listing->rows++;
}

static void list_user(void *listing, const char *user, const struct fi_credentials *credentials)
{
    for (size_t i = 0; i < credentials->count; i++)
        print_credential(listing, user, &credentials->items[i]);
}

int run_list(const struct cli_call *call)
{
    struct listing listing = {0};
    struct registry_walk walk = {.visit = list_user, .context = &listing};
    const char *user = NULL;
    const struct cli_argument arguments[] = {
        {"[USER]", "show only this user's keys", .value = &user},
        {"--json", "print a JSON array, for scripts", .flag = &listing.json},
        {0},
    };
    struct account account;
    struct fi_fault fault;

    cli_parse(call, arguments);
    if (!account_settings(&listing.settings, "", &fault))
        return cli_status(false, &fault);
    if (!fi_directory_open(&listing.state, FI_STATE_DIRECTORY, FI_ABSENT_IS_EMPTY, &fault))
        cli_warn("%s", fault.message);
    if (listing.json)
        putchar('[');
    const bool ok = registry_walk(&walk, &listing.settings, user, &fault);
    if (listing.json)
        puts(listing.rows > 0 ? "\n]" : "]");
    fi_directory_close(&listing.state);
    /* A deleted account's file can be listed; a name with neither is a typo. */
    if (!ok || (listing.rows == 0 && user != NULL && !account_find(&account, user, &fault)))
        return cli_status(false, &fault);
    if (walk.outage && !listing.json)
        puts("Only this host's own keys are listed, as the registry command failed.");
    else if (listing.settings.registry_command[0] != '\0' && user == NULL && !listing.json)
        puts("Only this host's own keys are listed; 'facein list USER' also asks the registry "
             "command.");
    else if (listing.rows == 0 && walk.problems == 0 && !listing.json)
        printf("No key is enrolled; %s.\n", enrol_advice(user != NULL ? user : "USER").text);
    return walk.problems == 0 ? CLI_OK : CLI_FAILED;
}
