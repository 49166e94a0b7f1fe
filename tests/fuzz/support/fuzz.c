#include "tests/fuzz/support/fuzz.h"

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/unit/support/p256.h"

#define REPLIES_MAX 65536

struct block {
    struct block *next;
    void *memory;
};

struct parser fuzz_parsers[UINT8_MAX + 1];
struct fi_fault fault;

static struct block *blocks;
static int far_end = -1;
static struct {
    FILE *real_output, *real_errors;
    char *text;
    size_t length;
} collected;

void fuzz_violated(const char *property, const char *file, int line)
{
    dprintf(STDERR_FILENO, "%s:%d: violated: %s\nlast fault: %s\n", file, line, property,
            fault.message);
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0 || fuzz_parsers[data[0]].run == NULL)
        return 0;
    fault = (struct fi_fault){.reason = FI_VERIFIED};
    seeded_restart();
    p256_start();
    BN_CTX_start(p256_scratch);
    fuzz_parsers[data[0]].run((struct fi_span){(const char *)data + 1, size - 1});
    BN_CTX_end(p256_scratch);
    while (blocks != NULL) {
        struct block *const block = blocks;
        blocks = block->next;
        free(block->memory);
        free(block);
    }
    return 0;
}

void *fuzz_allocate(size_t size)
{
    struct block *const block = malloc(sizeof *block);

    REQUIRE(block != NULL);
    *block = (struct block){blocks, calloc(size, 1)};
    REQUIRE(block->memory != NULL);
    blocks = block;
    return block->memory;
}

struct fi_bytes as_bytes(struct fi_span input)
{
    return (struct fi_bytes){(const uint8_t *)input.text, input.length};
}

struct fi_reader as_reader(struct fi_span input)
{
    return fi_reader_over(input.text, input.length);
}

char *as_string(struct fi_span input)
{
    const size_t length = strnlen(input.text, input.length);
    return memcpy(fuzz_allocate(length + 1), input.text, length);
}

char **as_arguments(struct fi_span input)
{
    char **const arguments = fuzz_allocate((input.length + 1) * sizeof *arguments);
    struct fi_span word;

    for (size_t count = 0; input.length > 0; count++) {
        fi_span_split(&input, '\0', &word);
        arguments[count] = as_string(word);
    }
    return arguments;
}

int as_socket(struct fi_span input)
{
    int ends[2];

    if (far_end >= 0)
        close(far_end);
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    far_end = ends[1];
    REQUIRE(write(far_end, input.text, input.length) == (ssize_t)input.length);
    REQUIRE(shutdown(far_end, SHUT_WR) == 0);
    return ends[0];
}

struct fi_bytes socket_replies(void)
{
    static uint8_t replies[REPLIES_MAX];
    const ssize_t length = read(far_end, replies, sizeof replies);

    return (struct fi_bytes){replies, length > 0 ? (size_t)length : 0};
}

/* The streams change and the descriptors stay, so that a sanitizer's report still gets out. */
void output_collect(void)
{
    collected.real_output = stdout;
    collected.real_errors = stderr;
    stdout = stderr = open_memstream(&collected.text, &collected.length);
    REQUIRE(stdout != NULL);
}

char *output_collected(void)
{
    REQUIRE(fclose(stdout) == 0);
    stdout = collected.real_output;
    stderr = collected.real_errors;
    char *const text = as_string((struct fi_span){collected.text, collected.length});
    REQUIRE(strlen(text) == collected.length);
    free(collected.text);
    return text;
}
