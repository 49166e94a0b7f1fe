/* What an entry holds: a name and a text, which is usually KEY=value lines. */
#ifndef FACEIN_CLI_SEALED_SECRET_H
#define FACEIN_CLI_SEALED_SECRET_H

#include "common/base/reason.h"
#include "common/base/text.h"
#include "common/base/wire.h"

#define SECRET_NAME_MAX 200
#define SECRET_TEXT_MAX ((size_t)63 * 1024)
/* A name is parts made of these, between slashes. None begins with . or -, or ends in .age. */
#define SECRET_NAME_CHARACTERS                                                                     \
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+-.:@_"
#define SECRET_MARK "# facein: "
#define SECRET_SUFFIX ".age"
#define SECRET_RESERVED "_facein" /* no name's first part: the store keeps its own files there */

/* Wipe it after use. */
struct secret {
    char name[SECRET_NAME_MAX + 1];
    size_t length;
    char text[SECRET_TEXT_MAX + 1]; /* any bytes, and then a NUL */
};

FI_CHECKED bool secret_check_name(const char *name, struct fi_fault *fault);
/* Checks the name, and leaves the text empty. */
FI_CHECKED bool secret_begin(struct secret *secret, const char *name, struct fi_fault *fault);
FI_CHECKED bool secret_add(struct secret *secret, struct fi_span text, struct fi_fault *fault);
/* Adds a line from which the value, which may hold anything but a NUL, is read back exactly. */
FI_CHECKED bool secret_add_variable(struct secret *secret, const char *key, struct fi_span value,
                                    struct fi_fault *fault);
bool secret_equal(const struct secret *a, const struct secret *b);
void secret_wipe(struct secret *secret);

/* The last value of a variable. False if there is none, or if it does not fit. */
FI_CHECKED bool secret_value(const struct secret *secret, const char *key, char *value,
                             size_t size);
/* Fails at a line that sets no variable, with its number and none of its text. */
FI_CHECKED bool secret_each_variable(const struct secret *secret,
                                     bool (*visit)(void *context, const char *key,
                                                   const char *value, struct fi_fault *fault),
                                     void *context, struct fi_fault *fault);

/* Whether a line of a .env file is SECRET_MARK and a name, which is not checked. */
bool secret_marked_name(struct fi_span line, struct fi_span *name);

/* The plaintext of an entry's file. Reading refuses one that was sealed under another name. */
void secret_write(struct fi_writer *plaintext, const struct secret *secret);
FI_CHECKED bool secret_read(struct secret *secret, const char *name, struct fi_span plaintext,
                            struct fi_fault *fault);

#endif
