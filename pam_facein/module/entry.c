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

/* libpam leaves the stack at PAM_INCOMPLETE whatever the control says, and sudo then gives up. */
static int retry_code(const struct attempt *attempt, int code)
{
    switch (retry_judge(attempt, code)) {
    case RETRY_ENDS_SUDO:
        return PAM_CRED_UNAVAIL;
    case RETRY_UNAVAILABLE:
        return PAM_AUTHINFO_UNAVAIL;
    case RETRY_STOPS_STACK:
        return PAM_INCOMPLETE;
    default:
        return code;
    }
}

EXPORTED int pam_sm_authenticate(pam_handle_t *pamh, int flags, int argc, const char **argv)
{
    struct attempt attempt = {
        .pamh = pamh, .silent = ((unsigned int)flags & PAM_SILENT) != 0, .user = ""};
    struct fi_fault outcome = {FI_SYSTEM_ERROR, ""};
    int code = PAM_SYSTEM_ERR;

    caller_describe(&attempt.caller, pamh);
    /* sudo's retries have the same answer; any other call has a new one. */
    if (attempt.caller.service->kind != FI_SERVICE_SUDO && !withhold_is_standing(pamh))
        withhold_nothing(pamh);
    if (authenticate(&attempt, argc, argv, &outcome)) {
        outcome.reason = FI_VERIFIED;
        code = PAM_SUCCESS;
        expiry_warn(&attempt);
    } else {
        pin_conclude(&attempt, &outcome);
        code = retry_code(&attempt, failure_code(&attempt, outcome.reason));
        conversation_explain(&attempt, &outcome);
    }
    if (!history_is_settled(&attempt))
        audit_attempt(&attempt, code, &outcome);
    history_record(&attempt, outcome.reason);
    pin_end(&attempt, outcome.reason);
    fi_credentials_free(&attempt.credentials);
    job_leave(&attempt, code == PAM_SUCCESS);
    return code;
}

/* There is nothing to set. PAM_IGNORE would make a stack that holds only FaceIn fail here. */
EXPORTED int pam_sm_setcred(pam_handle_t *pamh, int flags, int argc, const char **argv)
{
    const void *service = NULL;

    (void)flags, (void)argc, (void)argv;
    job_admit(pamh);
    /* sudo and su last as long as their command, and a PIN's digest could be searched. */
    if (pam_get_item(pamh, PAM_SERVICE, &service) == PAM_SUCCESS && service != NULL &&
        fi_service_named(service)->runs_command)
        withhold_nothing(pamh);
    return PAM_SUCCESS;
}
