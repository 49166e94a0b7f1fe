/* A PAM module for a test's server: it prompts with argument 1, and saves the reply in file 2. */
#include <security/pam_ext.h>
#include <security/pam_modules.h>
#include <stdio.h>
#include <stdlib.h>

int pam_sm_authenticate(pam_handle_t *pamh, int flags, int argc, const char **argv)
{
    char *reply = NULL;

    (void)flags;
    if (argc != 2 || pam_prompt(pamh, PAM_PROMPT_ECHO_ON, &reply, "%s", argv[0]) != PAM_SUCCESS)
        return PAM_CONV_ERR;
    FILE *const file = fopen(argv[1], "we");
    if (file != NULL) {
        fputs(reply, file);
        fclose(file);
    }
    free(reply);
    return file != NULL ? PAM_SUCCESS : PAM_SYSTEM_ERR;
}

int pam_sm_setcred(pam_handle_t *pamh, int flags, int argc, const char **argv)
{
    (void)pamh, (void)flags, (void)argc, (void)argv;
    return PAM_SUCCESS;
}
