/* OpenSSH .pub and authorized_keys files. */
#include "common/formats/ssh_key_line.h"
#include "pam_facein/cli/import/import_format.h"

static bool read_line(struct fi_credential *credential, struct fi_span line, const char *origin,
                      struct fi_fault *fault)
{
    (void)origin;
    return fi_ssh_key_line_parse(credential, line, fault);
}

const struct import_format import_ssh_public = {.name = "a file of OpenSSH public keys",
                                                .complete = true,
                                                .recognises = fi_ssh_key_line_recognised,
                                                .read_line = read_line};
