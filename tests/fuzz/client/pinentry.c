/* A pinentry's replies, and the text that is sent to it. */
#include "pam_facein/cli/ui/pinentry.c" // NOLINT(bugprone-suspicious-include)

#include "tests/fuzz/support/fuzz.h"

PARSER('r', pinentry_replies)
{
    struct fi_pin pin = {""};
    const struct question question = {0};
    const struct pinentry pinentry = {as_socket(input), &question, &fault};

    if (explained(await_ok(&pinentry, &pin)))
        REQUIRE(memchr(input.text, 'K', input.length) || memchr(input.text, 'k', input.length));
    REQUIRE(pin.text[sizeof pin.text - 1] == '\0');
    close(pinentry.socket);
}

/* A description cannot start a second command, and a PIN's escapes undo a description's. */
PARSER('d', pinentry_description)
{
    const char *const text = as_string(input);
    struct fi_pin pin = {""};
    const struct question question = {0};
    const struct pinentry pinentry = {as_socket(fi_span_of("OK\n")), &question, &fault};

    if (explained(command(&pinentry, "", text, NULL))) {
        const struct fi_bytes sent = socket_replies();
        REQUIRE(memchr(sent.data, '\n', sent.length) == sent.data + sent.length - 1);
        take_data(&pin, (struct fi_span){(const char *)sent.data, sent.length - 1});
        REQUIRE(strncmp(pin.text, text, sizeof pin.text - 1) == 0);
    }
    close(pinentry.socket);
}
