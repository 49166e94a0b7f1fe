/* The files that sudo and sshd need besides their PAM stacks. */
#ifndef FACEIN_CLI_ENABLE_DROP_IN_H
#define FACEIN_CLI_ENABLE_DROP_IN_H

#include "pam_facein/cli/machine/sshd.h"
#include "pam_facein/cli/stack/edits.h"
#include "pam_facein/cli/stack/marks.h"

/* A stored format: later releases must still know it for ours. */
#define DROP_IN_HEADING MARK_NOTE "v1, written by 'facein enable' and removed by 'facein disable'"

/* Our lines, then those of the present file that are not ours. A file left empty is removed. */
FI_CHECKED bool drop_in_plan(struct edits *edits, const char *directory, const char *name,
                             mode_t mode, const char *ours, struct fi_fault *fault);

/* Whether the server takes passwords by its own settings, leaving ours aside. */
bool sshd_took_passwords(const struct sshd_settings *settings);
/* Whether the drop-in records that it did not. Needs no working sshd. */
bool sshd_had_passwords_off(void);
/* The drop-in outlives the block when an upgrade replaces sshd's PAM file. True if unreadable. */
bool sshd_has_drop_in(void);
bool sshd_was_only(void);
bool sshd_was_open_to_sk(void);
/* Those two, as a mode. */
struct service_mode sshd_drop_in_mode(void);
/* Whether the server's own AuthenticationMethods asks for the key and more, and so stays. */
bool sshd_keeps_methods(const struct sshd_settings *settings);
/* Refuses settings under which FaceIn would not be asked, or another way in would open. */
FI_CHECKED bool sshd_suits(const struct sshd_settings *settings, bool only, struct fi_fault *fault);
/* With no settings, plans its removal as for sudoers. */
FI_CHECKED bool sshd_plan(struct edits *edits, const struct sshd_settings *settings,
                          struct service_mode mode, struct fi_fault *fault);
/* After writing: sshd accepts its configuration, and the drop-in has taken effect. */
FI_CHECKED bool sshd_check(bool only, struct fi_fault *fault);
/* Reloads a running server if its configuration is sound, and says what happened. */
void sshd_announce_reload(void);

#endif
