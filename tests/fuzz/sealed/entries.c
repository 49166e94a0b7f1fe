/* Sealed entries: the age container, the plaintext and its variables, names, and backups' keys. */
#include "pam_facein/cli/sealed/backups.h"
#include "pam_facein/cli/sealed/secret.h"
#include "tests/fuzz/support/fuzz.h"

static struct secret secret, copy;

static bool decrypts(struct fi_writer *plaintext, const struct age_file *file,
                     const struct age_file_key *key)
{
    *plaintext = fi_writer_over(fuzz_allocate(file->payload.length), file->payload.length);
    return explained(age_decrypt(plaintext, file, key, &fault));
}

PARSER('a', age_file)
{
    const struct age_identity identity = {{1}, {{9}}};
    struct age_file_key key = {{1}};
    struct fi_writer plaintext;
    struct age_file file;

    if (!explained(age_parse(&file, input, &fault)))
        return;
    REQUIRE(file.header.text == input.text && file.x25519_count <= AGE_RECIPIENTS_MAX);
    REQUIRE(file.payload.data + file.payload.length == as_bytes(input).data + input.length);
    REQUIRE(!decrypts(&plaintext, &file, &key));
    REQUIRE(!age_unwrap_prf(&key, &file, &(struct age_key){{1}}));
    REQUIRE(!age_unwrap_x25519(&key, &file, &identity));
}

PARSER('w', age_round_trip)
{
    static char text[AGE_FILE_MAX];
    const struct age_seal seal = {.file_key = {{2}}};
    struct fi_writer out = fi_writer_over(text, sizeof text);
    struct fi_writer plaintext;
    struct age_file_key key;
    struct age_file file;

    REQUIRE(age_encrypt(&out, as_bytes(input), &seal, &(struct age_recipients){0}));
    REQUIRE(age_parse(&file, (struct fi_span){text, out.length}, &fault));
    REQUIRE(age_unwrap_prf(&key, &file, &seal.wrapping) && decrypts(&plaintext, &file, &key));
    REQUIRE(fi_bytes_equal((struct fi_bytes){plaintext.data, plaintext.length}, as_bytes(input)));
}

static bool survives_writing(void *context, const char *key, const char *value,
                             struct fi_fault *failure)
{
    static char found[SECRET_TEXT_MAX + 1];

    (void)context;
    REQUIRE(secret_begin(&copy, "COPY", failure));
    REQUIRE(secret_add_variable(&copy, key, fi_span_of(value), failure));
    REQUIRE(secret_value(&copy, key, found, sizeof found) && strcmp(found, value) == 0);
    return true;
}

PARSER('p', plaintext)
{
    if (!explained(secret_read(&secret, "TOKEN", input, &fault)))
        return;
    REQUIRE(memmem(input.text, input.length - secret.length, "TOKEN", 5) != NULL);
    explained(secret_each_variable(&secret, survives_writing, NULL, &fault));
}

PARSER('n', name)
{
    const char *const name = as_string(input);
    struct fi_span marked;

    if (secret_marked_name(input, &marked))
        REQUIRE(marked.text > input.text && marked.length < input.length);
    if (explained(secret_check_name(name, &fault)))
        REQUIRE(is_harmless(name) && strchr("/.-", name[0]) == NULL && strstr(name, "/.") == NULL);
}

PARSER('b', backups)
{
    struct age_recipients backups;
    struct age_recipient again;

    if (!explained(backups_parse(&backups, input, "backups", &fault)))
        return;
    for (size_t i = 0; i < backups.count; i++) {
        REQUIRE(age_recipient_parse(&again, fi_span_of(age_recipient_text(&backups.items[i]).text),
                                    &fault));
        REQUIRE(memcmp(&again, &backups.items[i], sizeof again) == 0);
    }
}

PARSER('i', identity)
{
    struct age_identity identity, again;
    struct age_text text;

    if (!explained(age_identity_parse(&identity, input, &fault)))
        return;
    age_identity_format(&text, &identity);
    REQUIRE(age_identity_parse(&again, fi_span_of(text.text), &fault));
    REQUIRE(memcmp(&again, &identity, sizeof again) == 0);
}
