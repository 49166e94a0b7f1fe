/* The window's listening process. It reads nothing that a caller sends, and sleeps while idle. */
#ifndef FACEIN_CLI_WINDOW_SERVE_H
#define FACEIN_CLI_WINDOW_SERVE_H

#include "common/base/reason.h"

/* Returns true once its socket has been removed or replaced. */
FI_CHECKED bool window_serve(uint16_t remember_minutes, struct fi_fault *fault);

#endif
