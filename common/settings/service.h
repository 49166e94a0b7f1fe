/* What is known of the programs behind PAM service names; listed in pam_facein(8). */
#ifndef FACEIN_SETTINGS_SERVICE_H
#define FACEIN_SETTINGS_SERVICE_H

#include <stdbool.h>

enum fi_prompts {
    FI_PROMPTS_UNKNOWN,
    FI_PROMPTS_SHOWN,
    FI_PROMPTS_BLIND, /* answered with text typed beforehand */
};

struct fi_service {
    const char *name;
    const char *family; /* a service whose configuration section also applies, or NULL */
    enum fi_prompts prompts;
    bool answers_once; /* may fail any prompt after the first, as swaylock 1.8.6 does */
    bool runs_command; /* its command line says what is being approved */
    bool forwards;     /* tries the forwarded agent first */
    bool is_sudo;      /* retries by itself, and always passes PAM_SILENT */
};

/* Never NULL: an unknown service gets cautious defaults. */
const struct fi_service *fi_service_named(const char *name);

#endif
