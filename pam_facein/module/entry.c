/* pam_facein's two entry points, and the only place where return codes are chosen. */
#include "pam_facein/module/attempt.h"

#define EXPORTED __attribute__((visibility("default")))

static int failure_code(const struct attempt *attempt, enum fi_reason reason)
{
    if (reason == FI_UNENROLLED && attempt->settings.ignore_unenrolled)
        return PAM_IGNORE;
    switch (fi_reason_info(reason)->outcome) {
    case FI_OUTCOME_WRONG:
        return PAM_AUTH_ERR;
    case FI_OUTCOME_UNAVAILABLE:
        return PAM_AUTHINFO_UNAVAIL;
    case FI_OUTCOME_NO_USER:
        return PAM_USER_UNKNOWN;
    case FI_OUTCOME_SETTING:
        return PAM_SERVICE_ERR;
    case FI_OUTCOME_MEMORY:
        return PAM_BUF_ERR;
    case FI_OUTCOME_CONVERSATION:
        return PAM_CONV_ERR;
    default:
        return PAM_SYSTEM_ERR;
    }
}

EXPORTED int pam_sm_authenticate(pam_handle_t *pamh, int flags, int argc, const char **argv)
{
    struct attempt attempt = {
        .pamh = pamh, .silent = ((unsigned int)flags & PAM_SILENT) != 0, .user = ""};
    struct fi_fault outcome = {FI_SYSTEM_ERROR, ""};
    int code = PAM_SYSTEM_ERR;

    caller_describe(&attempt.caller, pamh);
    if (authenticate(&attempt, argc, argv, &outcome)) {
        outcome.reason = FI_VERIFIED;
        code = PAM_SUCCESS;
    } else {
        code = failure_code(&attempt, outcome.reason);
        conversation_explain(&attempt, &outcome);
    }
    conversation_end(&attempt, code == PAM_SUCCESS);
    history_record(&attempt, outcome.reason);
    audit_attempt(&attempt, code, &outcome);
    fi_credentials_free(&attempt.credentials);
    return code;
}

/* There is nothing to set. PAM_IGNORE would make a stack that holds only FaceIn fail here. */
EXPORTED int pam_sm_setcred(pam_handle_t *pamh, int flags, int argc, const char **argv)
{
    (void)pamh, (void)flags, (void)argc, (void)argv;
    return PAM_SUCCESS;
}
