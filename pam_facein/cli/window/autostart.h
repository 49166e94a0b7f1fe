/* Starting the window with the desktop session, by an XDG autostart entry. */
#ifndef FACEIN_CLI_WINDOW_AUTOSTART_H
#define FACEIN_CLI_WINDOW_AUTOSTART_H

#include <pwd.h>

#include "common/base/reason.h"

#define WINDOW_SETUP_MINUTES 15

/* Root acts with that user's own rights. These two print what they have done. */
FI_CHECKED bool window_enable(const struct passwd *user, uint16_t remember_minutes,
                              struct fi_fault *fault);
/* Also ends a window that runs. */
FI_CHECKED bool window_disable(const struct passwd *user, struct fi_fault *fault);
bool window_is_enabled(const struct passwd *user);

#endif
