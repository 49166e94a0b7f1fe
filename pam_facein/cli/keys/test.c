#include <stdio.h>

#include "common/base/escape.h"
#include "common/proof/proof.h"
#include "common/registry/registry.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/keys/key_session.h"
#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/machine/user_keys.h"
#include "pam_facein/cli/web/passkey.h"

static bool all_are_passkeys(const struct fi_credentials *credentials)
{
    bool any = false;

    for (size_t i = 0; i < credentials->count; i++) {
        if (fi_credential_is_web(&credentials->items[i]))
            any = true;
        else if (!credentials->items[i].revoked)
            return false;
    }
    return any;
}

static const char *gesture_of(const struct key_round *round)
{
    if (round->route == FI_ROUTE_WEB)
        return "the phone's unlock";
    return (round->flags & FI_FLAG_VERIFIED) != 0 ? "a touch and PIN or fingerprint"
                                                  : "a touch alone";
}

/* Routes other than local, agent and web need another program to carry the challenge. */
static bool prove_on_a_route(struct key_round *round, struct fi_fault *fault)
{
    const struct fi_seat seat = account_seat();
    const bool remote = fi_seat_is_remote(&seat);
    struct fi_routes routes = round->settings->routes;

    if (routes.order[0] == FI_ROUTE_NONE)
        routes.order[0] = remote ? FI_ROUTE_AGENT : FI_ROUTE_LOCAL;
    fi_failf(
        fault, FI_NO_ROUTE,
        "this command can try routes agent, web and, unless the session is remote, local, and the "
        "service's routes= leaves none; name another with --service");
    for (const enum fi_route *route = routes.order; *route != FI_ROUTE_NONE; route++) {
        /* The window would use the same key and credentials. */
        round->route = *route == FI_ROUTE_WINDOW ? FI_ROUTE_LOCAL : *route;
        if (round->route == FI_ROUTE_WEB) {
            if (passkey_prove(round, fault))
                return true;
            if (fault->reason == FI_NO_ROUTE)
                continue;
            break;
        }
        if (round->route != FI_ROUTE_AGENT && (round->route != FI_ROUTE_LOCAL || remote))
            continue;
        if (key_prove(round, fault))
            return true;
        if (fault->reason != FI_NO_AGENT && fault->reason != FI_NO_KEY)
            break;
    }
    return false;
}

int run_test(const struct cli_call *call)
{
    const char *service = "sudo";
    bool touch = false;
    bool web = false;
    const char *user = NULL;
    const struct cli_argument arguments[] = {
        {"[USER]", "whose key it is (default: you, or who ran sudo)", .value = &user},
        {"--service SERVICE", "use this service's settings (default: sudo)", .value = &service},
        {"--touch", "accept a touch without PIN or fingerprint", .flag = &touch},
        {"--web", "try a phone's passkey, and no other key", .flag = &web},
        {0},
    };
    struct account account;
    struct fi_settings settings = {0};
    struct fi_credentials credentials = {0};
    struct fi_damage damage = {.report = cli_report_damage};
    struct key_round round = {account.name,     "facein-test",  &credentials, &settings,
                              FI_PURPOSE_LOGIN, FI_ROUTE_LOCAL, NULL,         0};
    struct fi_fault fault;

    cli_parse(call, arguments);
    bool ok = account_find(&account, user, &fault) &&
              account_settings(&settings, service, &fault) &&
              user_keys_load(&credentials, &settings, account.name, &damage, &fault) &&
              (credentials.count > 0 || fi_registry_explain(&credentials, &damage, &fault));
    settings.verification_required = settings.verification_required && !touch;
    if (web || all_are_passkeys(&credentials))
        settings.routes = (struct fi_routes){{FI_ROUTE_WEB}};
    ok = ok && prove_on_a_route(&round, &fault);
    if (ok)
        printf("Key \"%s\" admits %s on route %s, with %s.\n", fi_shown(round.used->label).text,
               fi_shown(account.name).text, fi_route_name(round.route), gesture_of(&round));
    fi_credentials_free(&credentials);
    return cli_status(ok, &fault);
}
