/* Lines, base64, dates and /proc/PID/stat. */
#include "common/base/clock.h"
#include "common/base/encoding.h"
#include "common/system/process.h"
#include "tests/fuzz/support/fuzz.h"

PARSER('l', lines)
{
    struct fi_lines lines = fi_lines_over(input);
    struct fi_span line, word;

    while (fi_lines_next(&lines, &line)) {
        REQUIRE(line.length > 0 && line.text[0] != '#' && spans_equal(line, fi_span_trim(line)));
        REQUIRE(memchr(line.text, '\n', line.length) == NULL);
        REQUIRE(memchr(line.text, '\r', line.length) == NULL);
        REQUIRE(lines.raw.text + lines.raw.length == lines.rest.text);
        while (fi_span_word(&line, &word))
            REQUIRE(word.text + word.length == line.text);
        REQUIRE(line.length == 0);
    }
}

PARSER('b', base64)
{
    for (enum fi_base64 form = FI_BASE64_PADDED; form <= FI_BASE64_URL; form++) {
        struct fi_writer bytes = fi_writer_over(fuzz_allocate(input.length + 1), input.length);
        char *const again = fuzz_allocate(input.length + 1);

        if (!fi_base64_decode(&bytes, input, form))
            continue;
        REQUIRE(fi_base64_append(again, input.length + 1,
                                 (struct fi_bytes){bytes.data, bytes.length}, form));
        REQUIRE(spans_equal(input, fi_span_of(again)));
    }
}

PARSER('d', date)
{
    uint32_t date;

    if (fi_date_parse(input, &date))
        REQUIRE(date >= 19700101 && spans_equal(input, fi_span_of(fi_date_text(date).text)));
}

/* A process chooses its own name, which must not change what is read of the other fields. */
PARSER('p', process_status)
{
    struct fi_process process;
    char status[256] = "";

    if (fi_process_parse(&process, input))
        REQUIRE(process.parent >= 0 && strlen(process.name) < sizeof process.name);
    fi_append(status, sizeof status, "9 (%.15s) S 7 9 9 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 555 0 0\n",
              as_string(input));
    REQUIRE(fi_process_parse(&process, fi_span_of(status)));
    REQUIRE(process.parent == 7 && process.start == 555);
    REQUIRE(strncmp(process.name, as_string(input), 15) == 0);
}
