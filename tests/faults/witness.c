/* A PAM module that stands where a keyring's would, and tells the caller what it is handed. */
#include <security/pam_modules.h>
#include <stdio.h>
#include <stdlib.h>

/* It makes no call that a fault could hit, so its silence means that there was nothing. */
__attribute__((visibility("default"))) int pam_sm_authenticate(pam_handle_t *pamh, int flags,
                                                               int argc, const char **argv)
{
    const void *token = NULL, *item = NULL;
    char text[PAM_MAX_MSG_SIZE];
    const struct pam_message *message = &(struct pam_message){PAM_TEXT_INFO, text};
    struct pam_response *reply = NULL;

    (void)flags, (void)argc, (void)argv;
    if (pam_get_item(pamh, PAM_AUTHTOK, &token) != PAM_SUCCESS ||
        pam_get_item(pamh, PAM_CONV, &item) != PAM_SUCCESS)
        abort();
    const struct pam_conv *const caller = item;
    if (token != NULL && snprintf(text, sizeof text, "handed on: %s", (const char *)token) > 0)
        caller->conv(1, &message, &reply, caller->appdata_ptr);
    free(reply);
    return PAM_SUCCESS;
}
