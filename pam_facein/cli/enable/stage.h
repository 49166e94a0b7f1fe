/*
 * The machine as one process and its children see it during a rehearsal: a private mount namespace
 * in which nothing real can be written but the keys' counters. It ends with its last process.
 */
#ifndef FACEIN_CLI_ENABLE_STAGE_H
#define FACEIN_CLI_ENABLE_STAGE_H

#include "common/system/trusted_file.h"

/* Moves the calling process there for good. It must succeed before any of the others is called. */
FI_CHECKED bool stage_enter(struct fi_fault *fault);
/* Puts an empty, writable directory in place of whatever is at the path. */
FI_CHECKED bool stage_scratch(const char *path, struct fi_fault *fault);
/* Replaces a file, which keeps its owner and mode, or makes one. With no text it is removed. */
FI_CHECKED bool stage_put(const char *path, const struct fi_file *content, mode_t mode_if_new,
                          struct fi_fault *fault);
/* Adds text before and after that of a file, which need not exist. */
FI_CHECKED bool stage_surround(const char *path, const char *before, const char *after,
                               mode_t mode_if_new, struct fi_fault *fault);
/* Makes an unbound datagram socket the system log. */
FI_CHECKED bool stage_take_log(int log, struct fi_fault *fault);
/* Makes this the password of every account that has one in /etc/shadow. */
FI_CHECKED bool stage_password(const char *password, struct fi_fault *fault);
FI_CHECKED bool stage_hide_keys(struct fi_fault *fault);

#endif
