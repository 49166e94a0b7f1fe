/* Login and lock screens: what the settings say of the caller, and asking before all else. */
#include "pam_facein/module/attempt.h"

#include <sodium.h>
#include <string.h>

/* These two run in a terminal, and are not worth a row that 'facein setup' would ask about. */
static bool is_known(const struct caller *caller)
{
    return caller->service->kind != FI_SERVICE_UNKNOWN || caller->is_sshd ||
           strcmp(caller->service_name, "chfn") == 0 || strcmp(caller->service_name, "chsh") == 0;
}

bool screen_adapt(struct attempt *attempt, struct fi_fault *fault)
{
    struct fi_settings *const settings = &attempt->settings;
    struct fi_service *const service = &attempt->caller.adapted;

    *service = *attempt->caller.service;
    attempt->caller.service = service;
    if (settings->start_by_asking)
        settings->prompts = FI_PROMPTS_BLIND;
    if (settings->prompts != FI_PROMPTS_UNKNOWN) {
        service->prompts = settings->prompts;
        service->answers_once = settings->prompts == FI_PROMPTS_BLIND;
        if (settings->pin == FI_PIN_BY_SERVICE)
            settings->pin = FI_PIN_ASK;
        return true;
    }
    return !settings->known_services_only || is_known(&attempt->caller) ||
           fi_failf(fault, FI_SKIPPED,
                    "services=known leaves this service out; see facein.conf(5)");
}

static bool may_need_pin(const struct attempt *attempt)
{
    bool verifies = attempt->settings.verification_required;

    for (size_t i = 0; i < attempt->credentials.count; i++)
        verifies = verifies || attempt->credentials.items[i].always_verify;
    return verifies && attempt->settings.pin != FI_PIN_NEVER;
}

/*
 * A greeter may call hours before its user comes and plugs the key in, so no key is sought and no
 * challenge drawn until there is an answer. Some greeters show messages and no prompts.
 */
bool screen_ask_first(struct attempt *attempt, struct fi_fault *fault)
{
    static const struct {
        const char *message;
        const char *prompt;
    } wordings[2][2] = {
        {{"Press Enter, then touch your key.", "Enter, then touch the key: "},
         {"Press Enter, then touch your key.\nOr type your password.",
          "Password, or Enter for the key: "}},
        {{"Type your key's PIN, then touch it.", "PIN, then touch the key: "},
         {"Type your key's PIN, then touch it.\nOr type your password.",
          "PIN (then touch) or password: "}},
    };

    if (!attempt->settings.start_by_asking || attempt->credentials.count == 0 ||
        caller_is_remote(attempt))
        return true;
    const bool pin = may_need_pin(attempt);
    const bool password = !fallback_is_absent(attempt->caller.service_name);
    attempt->caller.adapted.shuns_cues |= attempt->caller.adapted.halts_at_cues;
    if (!attempt->settings.quiet)
        conversation_say(attempt, PAM_TEXT_INFO, wordings[pin][password].message);
    if (!conversation_ask(attempt, PAM_PROMPT_ECHO_OFF, wordings[pin][password].prompt,
                          attempt->only_answer, sizeof attempt->only_answer, fault))
        return false;
    /* An answer that is neither PIN nor password only says "now"; a later module asks afresh. */
    attempt->took_only_answer = pin || password;
    if (!attempt->took_only_answer)
        sodium_memzero(attempt->only_answer, sizeof attempt->only_answer);
    attempt->caller.adapted.shuns_cues |= attempt->caller.adapted.holds_cues;
    if (!password || attempt->only_answer[0] == '\0')
        return true;
    /* The password need not wait for a key that is absent, or that wants a finger. */
    return (pin && !pin_answer_is_password(attempt)) || fi_fail(fault, FI_SKIPPED);
}

/*
 * With no password on record, pam_kwallet5 would hold up the login to ask for one. Where the key
 * is only the first factor, the password must still be asked.
 */
void screen_admit(const struct attempt *attempt)
{
    const void *password = NULL;

    if (attempt->caller.service->kind == FI_SERVICE_GREETER &&
        attempt->settings.prompts != FI_PROMPTS_UNKNOWN &&
        !fallback_demands_more(attempt->caller.service_name) &&
        pam_get_item(attempt->pamh, PAM_AUTHTOK, &password) == PAM_SUCCESS && password == NULL)
        pam_set_item(attempt->pamh, PAM_AUTHTOK, "");
}
