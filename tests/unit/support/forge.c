#include "tests/unit/support/forge.h"

#include <sodium.h>

#include "common/base/encoding.h"

struct forge forge_new(const struct fi_suite *suite)
{
    struct forge forge = {
        .signer = signer_new(suite),
        .challenge = {.purpose = FI_PURPOSE_LOGIN,
                      .route = FI_ROUTE_LOCAL,
                      .verification_required = true,
                      .user = "alice",
                      .service = "sudo",
                      .host = "testhost",
                      .action = "id -u"},
        .proof = {.flags = VERIFIED, .counter = 1},
    };

    forge.proof.key_id = forge.signer.credential.id;
    seeded_fill(forge.challenge.nonce, sizeof forge.challenge.nonce);
    return forge;
}

/* In a buffer that the next call reuses. */
static struct fi_bytes message_of(const struct forge *forge)
{
    static _Thread_local struct fi_message message;

    if (forge->client_data != NULL)
        return fi_bytes_of(forge->client_data);
    ck_assert(fi_message_build(&message, &forge->challenge, &forge->proof.binding));
    return (struct fi_bytes){message.bytes, sizeof message.bytes};
}

struct signed_data forge_signed_data(const struct forge *forge)
{
    const struct fi_bytes rp_id = fi_bytes_of(forge->signer.credential.rp_id);
    const struct fi_bytes message = message_of(forge);
    const size_t extended = FI_AUTH_DATA_SIZE + forge->proof.extensions_length;
    struct signed_data data = {.length = extended + crypto_hash_sha256_BYTES};

    crypto_hash_sha256(data.bytes, rp_id.data, rp_id.length);
    data.bytes[32] = forge->proof.flags;
    for (int i = 0; i < 4; i++)
        data.bytes[33 + i] = (uint8_t)(forge->proof.counter >> (24 - 8 * i));
    memcpy(data.bytes + FI_AUTH_DATA_SIZE, forge->proof.extensions, forge->proof.extensions_length);
    crypto_hash_sha256(data.bytes + extended, message.data, message.length);
    return data;
}

bool forge_statement(struct forge *forge)
{
    const struct fi_credential *const credential = &forge->signer.credential;
    const struct signed_data data = forge_signed_data(forge);

    return credential->suite->statement(&forge->statement, &credential->key,
                                        (struct fi_bytes){data.bytes, data.length},
                                        &forge->proof.r);
}

void forge_sign(struct forge *forge)
{
    const struct fi_suite *const suite = forge->signer.credential.suite;
    const struct signed_data data = forge_signed_data(forge);

    forge->signature = signer_sign(&forge->signer, &data);
    const struct fi_bytes signature = {forge->signature.bytes, forge->signature.length};
    for (uint8_t reading = 0; reading < suite->readings; reading++) {
        struct fi_point product;
        if (suite->read_signature(&forge->proof.r, &forge->witness, signature, reading) &&
            forge_statement(forge) && suite->commit(&product, &forge->statement, &forge->witness) &&
            memcmp(product.bytes, forge->statement.target.bytes, suite->point_size) == 0)
            return;
    }
    ck_abort_msg("a valid signature gave no witness");
}

static void hash_field(crypto_hash_sha512_state *hash, const void *data, size_t length)
{
    const uint8_t prefix[] = {0, 0, (uint8_t)(length >> 8), (uint8_t)length};

    crypto_hash_sha512_update(hash, prefix, sizeof prefix);
    crypto_hash_sha512_update(hash, data, length);
}

struct fi_scalar forge_hash_tagged(const struct forge *forge, const char *tag, struct fi_bytes last)
{
    const struct fi_credential *const credential = &forge->signer.credential;
    const struct fi_bytes message = message_of(forge);
    crypto_hash_sha512_state hash;
    uint8_t digest[FI_WIDE_SIZE];
    struct fi_scalar c;

    crypto_hash_sha512_init(&hash);
    hash_field(&hash, tag, strlen(tag));
    hash_field(&hash, &credential->suite->id, 1);
    hash_field(&hash, credential->id.bytes, FI_KEY_ID_SIZE);
    hash_field(&hash, credential->key.bytes, credential->suite->point_size);
    hash_field(&hash, message.data, message.length);
    hash_field(&hash, forge_signed_data(forge).bytes,
               FI_AUTH_DATA_SIZE + forge->proof.extensions_length);
    hash_field(&hash, forge->proof.r.bytes, sizeof forge->proof.r.bytes);
    hash_field(&hash, last.data, last.length);
    crypto_hash_sha512_final(&hash, digest);
    ck_assert(credential->suite->reduce(&c, digest));
    return c;
}

struct fi_scalar forge_hash(const struct forge *forge, const struct fi_point *t)
{
    return forge_hash_tagged(
        forge, forge->tag != NULL ? forge->tag : "facein-proof-v1",
        (struct fi_bytes){t->bytes, forge->signer.credential.suite->point_size});
}

void forge_prove(struct forge *forge)
{
    const struct fi_suite *const suite = forge->signer.credential.suite;
    const struct fi_scalar k = seeded_scalar(suite);
    struct fi_point t;

    forge_sign(forge);
    ck_assert(suite->commit(&t, &forge->statement, &k));
    forge->proof.c = forge_hash(forge, &t);
    ck_assert(suite->respond(&forge->proof.u, &k, &forge->proof.c, &forge->witness));
}

bool forge_prove_honestly(struct forge *forge)
{
    const struct fi_proof asked = forge->proof;
    const struct fi_assertion assertion = {asked.flags,
                                           asked.counter,
                                           {forge->signature.bytes, forge->signature.length},
                                           {asked.extensions, asked.extensions_length}};

    return fi_proof_make(&forge->proof, &forge->signer.credential, &forge->challenge,
                         &asked.binding, &assertion);
}

bool forge_holds(const struct forge *forge)
{
    return fi_proof_holds(&forge->proof, &forge->signer.credential, &forge->challenge);
}

struct line forge_line(const struct forge *forge)
{
    struct line line;

    ck_assert(fi_proof_format(&forge->proof, line.text));
    return line;
}

struct line line_of(const char *marker, const uint8_t *bytes, size_t length)
{
    struct line line = {""};

    fi_append(line.text, sizeof line.text, "%s", marker);
    ck_assert(fi_base64_append(line.text, sizeof line.text, (struct fi_bytes){bytes, length},
                               FI_BASE64_URL));
    return line;
}

size_t bytes_of_line(uint8_t bytes[static FI_LINE_SIZE], const char *line)
{
    struct fi_writer writer = fi_writer_over(bytes, FI_LINE_SIZE);

    ck_assert(fi_base64_decode(&writer, fi_span_of(strchr(line, ':') + 1), FI_BASE64_URL));
    return writer.length;
}
