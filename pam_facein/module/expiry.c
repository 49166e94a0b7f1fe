/* Telling somebody who has just been admitted that their keys are about to run out. */
#include "common/base/clock.h"
#include "pam_facein/module/attempt.h"

/* A greeter or a blind locker would hold the login back for the message, or lose it. */
static bool shows_a_last_message(const struct caller *caller)
{
    return caller->is_sshd || (caller->service->prompts == FI_PROMPTS_SHOWN && !caller->mute &&
                               caller->service->kind != FI_SERVICE_GREETER &&
                               caller->service->kind != FI_SERVICE_LOCKER);
}

void expiry_warn(const struct attempt *attempt)
{
    const uint32_t day = fi_credentials_ending(&attempt->credentials, fi_date_today());
    char line[128] = "";

    if (day == 0 || attempt->settings.quiet || !shows_a_last_message(&attempt->caller))
        return;
    fi_append(line, sizeof line, "FaceIn: your last key expires on %s; enrol another before then",
              fi_date_text(day).text);
    conversation_say(attempt, PAM_TEXT_INFO, line);
}
