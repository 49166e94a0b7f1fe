/*
 * The marks on FaceIn's lines in a PAM file: a stored format, described in facein-enable(1).
 *
 * A block keeps the lines that it replaced as comments, so the file is its own record: one rename
 * changes both, and nothing else is needed to undo it. Each line carries its own mark, so that
 * whatever somebody adds inside a block is known not to be ours.
 */
#ifndef FACEIN_CLI_STACK_MARKS_H
#define FACEIN_CLI_STACK_MARKS_H

#include "pam_facein/cli/stack/buffer.h"
#include "pam_facein/cli/stack/stack.h"

#define MARK_NOTE "# facein: "
#define MARK_ADDED "#facein-added"
#define MARK_SUBSTACK "facein-" /* before the name of a service, for its copy of a substack */

/* What 'facein enable' is asked for, and records in the stack. */
struct service_mode {
    bool only;
    bool touch;
    bool empty_enter;
    bool replace_u2f;
    bool shown; /* --prompts, if it was given */
    bool blind;
    bool allow_sk; /* for sshd, and with only */
};

struct mode_flags {
    char text[64];
};

/* Each after a blank. Enabling again replaces the mode, so a remedy must repeat it. */
struct mode_flags mode_flags(struct service_mode mode);

struct marks {
    bool present;
    bool created;     /* the file did not exist */
    bool no_password; /* the password was left out for another reason than --only */
    struct service_mode mode;
};

void marks_begin(struct buffer *out, const struct marks *marks, const char *service,
                 struct fi_span replaced);
void marks_end(struct buffer *out);

/* Whether the text holds a line of ours or, if a service is given, a block written for that. */
bool marks_seen(struct fi_span text, const char *service);
/* The text without our lines, and with those that they replaced. The path is for messages. */
FI_CHECKED bool marks_strip(struct fi_file *original, struct marks *marks, struct fi_span text,
                            const char *path, struct fi_fault *fault);

#endif
