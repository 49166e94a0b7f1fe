#include <stdio.h>
#include <unistd.h>

#include "common/channel/prompts.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/keys/key_session.h"
#include "pam_facein/cli/ssh/client_keys.h"

#define PASTE_MAX 2048

static bool read_challenge(struct fi_challenge *challenge, const char *given,
                           struct fi_fault *fault)
{
    char pasted[PASTE_MAX] = "";

    if (given == NULL && isatty(STDIN_FILENO))
        fputs("Paste the line that starts with " FI_CHALLENGE_MARKER "\n", stderr);
    struct fi_span found = fi_prompt_challenge(fi_span_of(given != NULL ? given : ""));
    while (given == NULL && found.length == 0 && fgets(pasted, sizeof pasted, stdin) != NULL)
        found = fi_prompt_challenge(fi_span_of(pasted));
    if (!fi_challenge_parse(challenge, found, fault))
        return false;
    if (challenge->route != FI_ROUTE_PASTE || challenge->purpose != FI_PURPOSE_LOGIN)
        return fi_failf(fault, FI_WRONG_ROUTE,
                        "this challenge is for route %s and cannot be answered by pasting; connect "
                        "with 'facein ssh'",
                        fi_route_name(challenge->route));
    return true;
}

int run_prove(const struct cli_call *call)
{
    const char *label = NULL;
    const char *given = NULL;
    const struct cli_argument arguments[] = {
        {"[CHALLENGE]", "the line to answer (default: read standard input)", .value = &given},
        {"--key LABEL", "use only the key with this label", .value = &label},
        {0},
    };
    struct fi_credentials credentials = {0};
    struct fi_request request = {.operation = FI_OPERATION_PROVE,
                                 .channel = FI_ROUTE_PASTE,
                                 .pin_mode = FI_PIN_MODE_SEEN,
                                 .timeout = 30,
                                 .credentials = &credentials};
    struct fi_event proof;
    struct fi_fault fault;

    cli_parse(call, arguments);
    bool ok = read_challenge(&request.challenge, given, &fault);
    if (ok)
        client_keys_recall_if_none(label);
    ok = ok && client_keys_for(&credentials, FI_ROUTE_PASTE, label, &fault);
    if (ok)
        fputs("Nothing shows which machine a pasted challenge is from: go on only if you trust the "
              "one that gave it to you.\n",
              stderr);
    ok = ok && key_answer(&request, &proof, &fault);
    if (ok)
        puts(proof.text);
    fi_credentials_free(&credentials);
    return cli_status(ok, &fault);
}
