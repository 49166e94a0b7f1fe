/* docker-credential-facein, in the protocol of docker-credential-helpers. */
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "common/base/escape.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/tokens/asker.h"
#include "pam_facein/cli/tokens/helper_call.h"
#include "pam_facein/cli/tokens/helpers.h"
#include "pam_facein/cli/tokens/user_file.h"
#include "pam_facein/cli/ui/json.h"

#define NOT_FOUND "credentials not found in native keychain" /* docker looks for these words */
#define TOKEN_USER "<token>"

static bool print_login(struct helper_call *call, struct fi_fault *fault)
{
    const bool is_token = helper_call_value(call, DOCKER_TOKEN) != NULL;

    if (!is_token && (helper_call_value(call, DOCKER_USERNAME) == NULL ||
                      helper_call_value(call, DOCKER_PASSWORD) == NULL))
        return fi_failf(fault, FI_BAD_INPUT,
                        "%s must set " DOCKER_USERNAME " and " DOCKER_PASSWORD
                        "; run 'docker login'",
                        call->secret.name);
    json_member("{", "Username", is_token ? TOKEN_USER : helper_call_value(call, DOCKER_USERNAME));
    json_member(", ", "Secret", helper_call_value(call, is_token ? DOCKER_TOKEN : DOCKER_PASSWORD));
    puts("}");
    return true;
}

static bool get(struct helper_call *call, struct fi_span address, struct fi_fault *fault)
{
    struct entry_name name;
    bool exists = false;

    if (docker_entry_name(&name, address) && !store_has(call->store, name.text, &exists, fault))
        return false;
    if (!exists)
        return fi_failf(fault, FI_BAD_INPUT, NOT_FOUND);
    return asker_release(call->store, name.text, &call->secret, fault) && print_login(call, fault);
}

static bool save(struct helper_call *call, struct fi_span request, struct fi_fault *fault)
{
    json_t *const root = json_loadb(request.text, request.length, 0, NULL);
    const char *address, *username, *secret;
    struct entry_name name;

    if (root == NULL ||
        json_unpack(root, "{s:s, s:s, s:s}", "ServerURL", &address, "Username", &username, "Secret",
                    &secret) != 0 ||
        !docker_entry_name(&name, fi_span_of(address))) {
        json_decref(root);
        return fi_failf(fault, FI_BAD_INPUT,
                        "the request is not JSON with a ServerURL, a Username and a Secret");
    }
    const bool is_token = strcmp(username, TOKEN_USER) == 0;
    const bool ok =
        secret_begin(&call->secret, name.text, fault) &&
        docker_login_add(&call->secret, fi_span_of(username), fi_span_of(is_token ? "" : secret),
                         fi_span_of(is_token ? secret : ""), fault) &&
        store_prepare(call->store, false, fault) && store_seal(call->store, &call->secret, fault);

    json_decref(root);
    return ok;
}

static bool erase(struct helper_call *call, struct fi_span address, struct fi_fault *fault)
{
    struct entry_name name;

    return !docker_entry_name(&name, address) || store_remove(call->store, name.text, fault);
}

static bool perform(struct helper_call *call, struct fi_fault *fault)
{
    static const struct {
        const char *name;
        bool (*run)(struct helper_call *call, struct fi_span input, struct fi_fault *fault);
    } operations[] = {{"get", get}, {"store", save}, {"erase", erase}};
    struct fi_file input;

    /* Before a build, docker asks for every login that is listed. */
    if (strcmp(call->operand, "list") == 0)
        return puts("{}") >= 0 || fi_fail(fault, FI_SYSTEM_ERROR);
    for (size_t i = 0; i < FI_COUNT(operations); i++) {
        if (strcmp(call->operand, operations[i].name) != 0)
            continue;
        const bool ok = helper_call_input(&input, fault) &&
                        operations[i].run(call, fi_file_span(&input), fault);

        user_file_free(&input);
        return ok;
    }
    return fi_failf(fault, FI_BAD_INPUT, "unknown operation \"%s\"; use get, store, erase or list",
                    fi_shown(call->operand).text);
}

/* docker takes the cause from stdout, but shows it for no "get": stderr reaches the person. */
static bool serve(struct helper_call *call, struct fi_fault *fault)
{
    if (perform(call, fault))
        return true;
    puts(fault->message);
    if (strcmp(call->operand, "get") != 0 || strcmp(fault->message, NOT_FOUND) == 0)
        fault->message[0] = '\0';
    return false;
}

int run_docker_helper(const struct cli_call *call)
{
    return helper_call_run(call, "get | store | erase | list", serve);
}
