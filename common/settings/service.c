#include "common/settings/service.h"

#include "common/base/text.h"

#define SWITCHES_USER .prompts = FI_PROMPTS_SHOWN, .runs_command = true, .forwards = true

static const struct fi_service services[] = {
    {.name = "sudo", SWITCHES_USER, .is_sudo = true},
    {.name = "sudo-i", .family = "sudo", SWITCHES_USER, .is_sudo = true},
    {.name = "su", SWITCHES_USER},
    {.name = "su-l", .family = "su", SWITCHES_USER},
    {.name = "doas", .prompts = FI_PROMPTS_SHOWN, .runs_command = true},
    {.name = "login", .prompts = FI_PROMPTS_SHOWN},
    {.name = "polkit-1", .prompts = FI_PROMPTS_SHOWN},
    {.name = "vlock", .prompts = FI_PROMPTS_SHOWN},
    {.name = "physlock", .prompts = FI_PROMPTS_SHOWN},
    {.name = "xsecurelock", .prompts = FI_PROMPTS_SHOWN},
    {.name = "gdm-password", .prompts = FI_PROMPTS_SHOWN},
    {.name = "i3lock", .prompts = FI_PROMPTS_BLIND},
    {.name = "swaylock", .prompts = FI_PROMPTS_BLIND, .answers_once = true},
    {.name = "hyprlock", .prompts = FI_PROMPTS_BLIND},
    {.name = "sddm", .prompts = FI_PROMPTS_BLIND},
    {.name = "kde", .prompts = FI_PROMPTS_BLIND},
};

const struct fi_service *fi_service_named(const char *name)
{
    static const struct fi_service unknown = {.name = ""};

    for (size_t i = 0; i < FI_COUNT(services); i++) {
        if (fi_span_is_caseless(fi_span_of(name), services[i].name))
            return &services[i];
    }
    return &unknown;
}
