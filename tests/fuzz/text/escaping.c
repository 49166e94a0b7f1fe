/* Outside text on its way to a terminal, the log or JSON. */
#include "common/base/encoding.h"
#include "common/base/escape.h"
#include "pam_facein/cli/ui/json.h"
#include "tests/fuzz/support/fuzz.h"

static struct fi_span unescaped(const char *text)
{
    char *const out = fuzz_allocate(strlen(text) + 1);
    size_t length = 0;

    for (; *text != '\0'; text++, length++) {
        REQUIRE(*text != '"');
        if (*text == '\\' && *++text == 'x') {
            REQUIRE(fi_hex_decode((uint8_t *)out + length, 1, (struct fi_span){text + 1, 2}));
            text += 2;
        } else {
            out[length] = *text;
        }
    }
    return (struct fi_span){out, length};
}

PARSER('e', escape)
{
    const size_t whole_size = 4 * input.length + sizeof FI_SHORTENED;
    const size_t cut_size = sizeof FI_SHORTENED + input.length / 2;
    char *const whole = fuzz_allocate(whole_size);
    char *const cut = fuzz_allocate(cut_size);

    fi_escape(whole, whole_size, input, "");
    REQUIRE(is_harmless(whole) && spans_equal(unescaped(whole), input));
    fi_escape(cut, cut_size, input, "");
    REQUIRE(is_harmless(cut) && fi_printable(fi_span_of(cut)));
    REQUIRE(strcmp(cut, whole) == 0 || strstr(cut, FI_SHORTENED) != NULL);
    REQUIRE(!fi_printable(input) || is_harmless(as_string(input)));
}

PARSER('f', log_field)
{
    char line[1024] = "";

    fi_append_log_field(line, sizeof line, "user", as_string(input));
    struct fi_span rest = fi_span_of(line);
    struct fi_span word;
    REQUIRE(is_harmless(line) && strchr(line, '=') == strrchr(line, '='));
    REQUIRE(fi_span_word(&rest, &word) && rest.length == 0);
}

PARSER('j', json)
{
    output_collect();
    json_print_string(as_string(input));
    const char *at = output_collected();

    REQUIRE(is_harmless(at) && *at == '"');
    for (at++; *at != '"'; at++) {
        REQUIRE(*at != '\0');
        if (*at == '\\') {
            at++;
            REQUIRE(*at == '"' || *at == '\\' || *at == 'u');
        }
    }
    REQUIRE(at[1] == '\0');
}
