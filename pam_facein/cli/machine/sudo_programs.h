/* The programs that serve as sudo here. Both sudo and sudo-rs may be installed, under any names. */
#ifndef FACEIN_CLI_MACHINE_SUDO_PROGRAMS_H
#define FACEIN_CLI_MACHINE_SUDO_PROGRAMS_H

#include "common/system/trusted_file.h"

#define SUDO_PROGRAMS_MAX 5

struct sudo_program {
    const char *name; /* for program_run */
    const char *visudo;
};

/* Each program once, however many names it has. Returns how many there are. */
size_t sudo_programs_find(struct sudo_program found[static SUDO_PROGRAMS_MAX]);
/* Has the program's own visudo read a file and all that it includes. */
FI_CHECKED bool sudo_program_accepts(const struct sudo_program *program, const char *path,
                                     struct fi_fault *fault);

struct sudo_sources {
    bool is_sudo_rs;
    struct fi_path sudoers;
    bool resolves_host; /* it goes by the canonical name, which may be quite another */
    bool has_directory; /* it also takes rules from LDAP or SSSD */
};

/* Asks the program what it is and where its rules are, which needs root. */
FI_CHECKED bool sudo_program_sources(struct sudo_sources *sources,
                                     const struct sudo_program *program, struct fi_fault *fault);

#endif
