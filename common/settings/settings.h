/* The module's settings, from the configuration file and the PAM line; see facein.conf(5). */
#ifndef FACEIN_SETTINGS_SETTINGS_H
#define FACEIN_SETTINGS_SETTINGS_H

#include "common/formats/credential_line.h"
#include "common/formats/web_address.h"
#include "common/system/trusted_file.h"

#define FI_SECONDS_MAX 600
#define FI_CONFIGURATION_MAX ((size_t)64 * 1024)

enum fi_pin_setting {
    FI_PIN_BY_SERVICE,
    FI_PIN_ASK,
    FI_PIN_NEVER,
};

enum fi_prompts {
    FI_PROMPTS_UNKNOWN,
    FI_PROMPTS_SHOWN,
    FI_PROMPTS_BLIND, /* answered with text typed beforehand */
};

enum fi_qr_setting {
    FI_QR_AUTO,
    FI_QR_ALWAYS,
    FI_QR_NEVER,
};

/* In the order to try them, ended by FI_ROUTE_NONE. */
struct fi_routes {
    enum fi_route order[FI_ROUTE_END];
};

/* A person must notice the window, read it, give the PIN and touch. */
#define FI_WINDOW_SECONDS 120

struct fi_settings {
    bool verification_required;
    struct fi_routes routes; /* may be empty: see fi_service_routes() */
    uint16_t timeout;
    uint16_t window_timeout; /* the same, but for its default */
    uint16_t wait;
    bool wait_given; /* if not, a line that admits by the key alone waits a little */
    enum fi_pin_setting pin;
    enum fi_prompts prompts; /* unknown: as the table of services says */
    bool start_on_empty;
    bool start_by_asking;
    bool known_services_only;
    bool ignore_unenrolled;
    bool admits_sk; /* no setting, and not the module's: sshd is enabled with --allow-sk */
    bool quiet;
    bool debug;
    char registry[FI_PATH_SIZE];
    char registry_command[FI_PATH_SIZE]; /* empty: none */
    uint16_t registry_timeout;
    char host_keys[FI_PATH_SIZE];
    struct fi_web_address page;
    struct fi_web_address relay;
    enum fi_qr_setting qr;
    uint16_t web_timeout;
    char conf[FI_PATH_SIZE]; /* empty: the default file, which need not exist */
};

/* A comment starts at a '#' that follows a blank. */
struct fi_span fi_setting_without_comment(struct fi_span line);

void fi_settings_default(struct fi_settings *settings);
/* Applies "name=value" or a bare "name". Fails with FI_BAD_SETTING. */
FI_CHECKED bool fi_settings_apply(struct fi_settings *settings, struct fi_span setting,
                                  struct fi_fault *fault);

/*
 * Applies a configuration file's global part, then the sections for the service. A mistake in
 * another service's section is noted as damage and is no failure, so that it cannot take away the
 * sudo needed to mend it.
 */
FI_CHECKED bool fi_settings_parse(struct fi_settings *settings, struct fi_span text,
                                  const char *file, const char *service, struct fi_damage *damage,
                                  struct fi_fault *fault);
/* Gives the name in a configuration file's next well-formed heading. */
bool fi_settings_next_section(struct fi_lines *lines, struct fi_span *section);
/* Defaults, then the file, then a PAM line's arguments. */
FI_CHECKED bool fi_settings_load(struct fi_settings *settings, const char *service,
                                 const char *const *arguments, size_t count,
                                 struct fi_damage *damage, struct fi_fault *fault);

#endif
