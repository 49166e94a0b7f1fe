/* Stands in for libFuzzer: runs a corpus, which has one input in base64 on each line. */
#include "tests/fuzz/support/fuzz.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/encoding.h"
#include "common/system/trusted_file.h"

#define CORPUS_MAX ((size_t)1024 * 1024)
#define INPUT_MAX 65536

/* From a block of the exact size, so that a sanitizer sees a read past the end. */
static uint8_t replay(struct fi_span line)
{
    static uint8_t bytes[INPUT_MAX];
    struct fi_writer decoded = fi_writer_over(bytes, sizeof bytes);

    REQUIRE(fi_base64_decode(&decoded, line, FI_BASE64_PADDED) && decoded.length > 0);
    LLVMFuzzerTestOneInput(memcpy(fuzz_allocate(decoded.length), bytes, decoded.length),
                           decoded.length);
    return bytes[0];
}

int main(int argc, char **argv)
{
    size_t counts[FI_COUNT(fuzz_parsers)] = {0};
    struct fi_file corpus;
    struct fi_span line;

    REQUIRE(argc == 2);
    const int fd = open(argv[1], O_RDONLY | O_CLOEXEC);
    REQUIRE(fi_file_read(&corpus, fd, argv[1], CORPUS_MAX, &fault));
    close(fd);
    struct fi_lines lines = fi_lines_over(fi_file_span(&corpus));
    while (fi_lines_next(&lines, &line))
        counts[replay(line)]++;
    fi_file_free(&corpus);
    for (size_t letter = 0; letter < FI_COUNT(counts); letter++) {
        if (fuzz_parsers[letter].run == NULL)
            continue;
        printf("%s: %zu inputs\n", fuzz_parsers[letter].name, counts[letter]);
        REQUIRE(counts[letter] > 0);
    }
    return EXIT_SUCCESS;
}
