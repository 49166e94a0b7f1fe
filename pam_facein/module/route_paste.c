/* Route paste: the user carries the challenge to 'facein prove'. Nothing binds it to this host. */
#include "pam_facein/module/routes.h"

static bool open_paste(const struct attempt *attempt, struct fi_fault *fault)
{
    (void)attempt, (void)fault;
    return true;
}

static bool exchange_paste(struct exchange *exchange, struct fi_fault *fault)
{
    struct attempt *const attempt = exchange->attempt;
    char challenge[FI_LINE_SIZE];
    struct fi_proof proof;

    if (!fi_challenge_format(exchange->challenge, challenge))
        return fi_fail(fault, FI_SYSTEM_ERROR);
    conversation_say(attempt, PAM_TEXT_INFO, challenge);
    if (!exchange_by_prompt(exchange,
                            "Give the line above to 'facein prove' and paste its answer, or press "
                            "Enter to skip: ",
                            fault))
        return false;
    if (fi_proof_parse(&proof, fi_span_of(exchange->answer), fault))
        return true;
    /* A bad paste says nothing about the user, unless sshd has spoiled an unknown user's. */
    if (!attempt->caller.is_sshd)
        attempt->public_message = fi_reason_info(fault->reason)->sentence;
    return false;
}

const struct route route_paste = {.open = open_paste, .exchange = exchange_paste, .public = true};
