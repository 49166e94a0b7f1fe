#include "pam_facein/cli/machine/service.h"

#include "common/base/escape.h"
#include "common/settings/service.h"
#include "pam_facein/cli/machine/program.h"

#define UNTESTED                                                                                   \
    "FaceIn's own tests do not run this program; keep a root shell open while you try it."

const struct service known_services[] = {
    {"sudo", "sudo and sudo -i", SERVICE_SUDO, {"sudo", "sudo-i"}, NULL, NULL},
    {"su",
     "su, with the key of the account switched to",
     SERVICE_LOGIN,
     {"su", "su-l"},
     NULL,
     NULL},
    {"login", "login on a text console", SERVICE_LOGIN, {"login"}, NULL, NULL},
    {"sshd",
     "SSH login, with 'facein ssh' as the client",
     SERVICE_SSHD,
     {"sshd"},
     NULL,
     "Keep this session open until 'facein ssh' has logged in from another."},
    {"polkit",
     "pkexec and the desktop's administrator prompts",
     SERVICE_ELEVATES,
     {"polkit-1"},
     NULL,
     NULL},
    {"doas", "doas", SERVICE_ELEVATES, {"doas"}, NULL, UNTESTED},
    {"vlock", "the console locker", SERVICE_LOCKER, {"vlock"}, "vlock", NULL},
    {"physlock", "the console locker", SERVICE_LOCKER, {"physlock"}, NULL, UNTESTED},
    {"i3lock", "the screen locker", SERVICE_LOCKER, {"i3lock"}, NULL, NULL},
    {"swaylock", "the screen locker", SERVICE_LOCKER, {"swaylock"}, NULL, NULL},
    {"hyprlock", "the screen locker", SERVICE_LOCKER, {"hyprlock"}, NULL, UNTESTED},
    {"xsecurelock",
     "the screen locker",
     SERVICE_LOCKER,
     {"xsecurelock"},
     "xsecurelock",
     "Start it with XSECURELOCK_PAM_SERVICE=xsecurelock, or it will not use this stack."},
    {"gdm", "GNOME's login and lock screens", SERVICE_GREETER, {"gdm-password"}, NULL, UNTESTED},
    {"sddm", "the SDDM login screen", SERVICE_GREETER, {"sddm"}, NULL, UNTESTED},
    {"kde", "KDE's lock screen", SERVICE_LOCKER, {"kde"}, "plasmashell", UNTESTED},
    {0},
};

_Static_assert(FI_COUNT(known_services) - 1 <= SERVICES_MAX, "a request must hold every service");

bool service_named(const struct service **service, const char *name, struct fi_fault *fault)
{
    struct fi_nearest nearest = {.typed = fi_span_trim(fi_span_of(name))};

    for (*service = known_services; (*service)->name != NULL; (*service)++) {
        if (fi_span_is_caseless(nearest.typed, (*service)->name))
            return true;
        for (const char *const *stack = (*service)->stacks; *stack != NULL; stack++) {
            if (fi_span_is_caseless(nearest.typed, *stack))
                return true;
        }
        fi_nearest_offer(&nearest, (*service)->name);
    }
    return fi_failf(fault, FI_BAD_INPUT,
                    "unknown service \"%s\"; did you mean \"%s\"? facein-enable(1) lists them",
                    fi_shown(name).text, nearest.word);
}

bool service_installed(const struct service *service)
{
    struct fi_path path;
    return stack_locate(&path, service->stacks[0]) ||
           (service->program != NULL && program_locate(&path, service->program));
}

bool service_is_blind(const struct service *service)
{
    return fi_service_named(service->stacks[0])->prompts == FI_PROMPTS_BLIND;
}

bool service_list_add(const struct service **list, size_t *count, const char *name,
                      struct fi_fault *fault)
{
    const struct service *service;

    if (!service_named(&service, name, fault))
        return false;
    for (size_t i = 0; i < *count; i++) {
        if (list[i] == service)
            return true;
    }
    list[(*count)++] = service;
    return true;
}
