#include "common/settings/u2f_advice.h"

#define NONE "it has no equivalent, so remove it"
#define RP_ID "each credential holds its own RP ID, which 'facein import --origin' sets"
#define VERIFY "write verify=required for a PIN or fingerprint, or verify=touch for neither"

/* pam_u2f's debug and conf= are missing here because FaceIn has them under the same names. */
static const struct {
    const char *name;
    const char *advice;
} options[] = {
    {"alwaysok", NONE},
    {"appid", RP_ID},
    {"authfile", "run 'facein import' on the file; registry=DIR says where credentials are kept"},
    {"authpending_file", NONE},
    {"cue", "remove it, since FaceIn always asks for the touch"},
    {"cue_prompt", NONE},
    {"debug_file", "write debug, which logs to syslog"},
    {"expand", "remove it, since registry=DIR has one file for each user"},
    {"interactive", "write wait=SECONDS to leave time for plugging a key in"},
    {"manual", "write routes=paste"},
    {"max_devices", NONE},
    {"nodetect", NONE},
    {"nouserok", "write unenrolled=ignore"},
    {"openasuser", NONE},
    {"origin", RP_ID},
    {"pinverification", VERIFY},
    {"prompt", NONE},
    {"sshformat", "run 'facein import' on the key file, which recognises its format"},
    {"userpresence", "remove it, since a touch is always required; verify=touch asks for no more"},
    {"userverification", VERIFY},
};

bool fi_not_u2f_option(struct fi_span name, struct fi_fault *fault)
{
    for (size_t i = 0; i < FI_COUNT(options); i++) {
        if (fi_span_is_caseless(name, options[i].name))
            return fi_failf(fault, FI_BAD_SETTING,
                            "\"%s\" is an option of pam_u2f: %s; see facein-u2f(7)",
                            options[i].name, options[i].advice);
    }
    return true;
}
