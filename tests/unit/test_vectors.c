/* The worked vectors, read from facein-protocol(7) itself. */
#include "common/base/clock.h"
#include "common/base/encoding.h"
#include "common/verifier/verifier.h"
#include "common/web/link.h"
#include "tests/unit/support/files.h"
#include "tests/unit/support/forge.h"

static const char *vector;

static struct line text_of(const char *label)
{
    char heading[40] = "";
    struct line value = {""};

    fi_append(heading, sizeof heading, "\n%s:\n", label);
    const char *at = strstr(vector, heading);
    ck_assert_msg(at != NULL && at < strstr(vector, "\n.Ed"), "no %s", label);
    for (at += strlen(heading); *at == ' '; at += strcspn(at, "\n") + 1)
        fi_append(value.text, sizeof value.text, "%.*s", (int)strcspn(at + 2, "\n"), at + 2);
    return value;
}

static size_t load(void *out, size_t size, const char *label)
{
    const struct line hex = text_of(label);
    const size_t length = strlen(hex.text) / 2;

    ck_assert(length <= size && fi_hex_decode(out, length, fi_span_of(hex.text)));
    return length;
}

static void expect(const char *label, const void *bytes, size_t length)
{
    uint8_t stated[FI_LINE_SIZE];

    ck_assert_uint_eq(load(stated, sizeof stated, label), length);
    ck_assert_msg(memcmp(stated, bytes, length) == 0, "%s differs", label);
}

/* The real prover draws the page's bytes, and so must arrive at the page's k. */
int __wrap_getentropy(void *out, size_t length)
{
    ck_assert_uint_eq(load(out, length, "random bytes"), length);
    return 0;
}

static void open_vector(const char *name, struct fi_credential *credential,
                        const struct fi_suite *suite)
{
    char heading[40] = "";
    uint8_t key[FI_POINT_MAX];

    fi_append(heading, sizeof heading, ".Ss Vector for %s\n", name);
    vector = strstr(content_of(CHECKOUT "/man/facein-protocol.7"), heading);
    ck_assert_ptr_nonnull(vector);
    const size_t length = load(key, sizeof key, "public key");
    SUCCEEDS(fi_credential_set_key(credential, suite, (struct fi_bytes){key, length}, &fault));
}

static struct forge read_vector(const char *name, const struct fi_suite *suite)
{
    struct forge forge = {0};
    struct fi_credential *const credential = &forge.signer.credential;

    open_vector(name, credential, suite);
    SUCCEEDS(fi_credential_set_rp_id(credential, fi_span_of(text_of("RP ID").text), &fault));
    SUCCEEDS(
        fi_challenge_parse(&forge.challenge, fi_span_of(text_of("challenge line").text), &fault));
    SUCCEEDS(fi_proof_parse(&forge.proof, fi_span_of(text_of("proof line").text), &fault));
    return forge;
}

TEST_ROWS(the_lines_hold_what_the_page_says, SUITES)
{
    const struct forge forge = read_vector(suites[row]->name, suites[row]);
    struct fi_message message;
    uint8_t bytes[FI_LINE_SIZE];
    struct line line;

    ck_assert(forge_holds(&forge));
    ck_assert_str_eq(forge.challenge.user, "alice");
    ck_assert_str_eq(forge.challenge.host, "example");
    ck_assert_str_eq(fi_route_name(forge.challenge.route), row == 0 ? "local" : "ssh");
    ck_assert_int_eq(forge.challenge.verification_required, row == 0);
    ck_assert_uint_eq(forge.proof.counter, 42);
    ck_assert(fi_challenge_format(&forge.challenge, line.text));
    ck_assert(strcmp(line.text, text_of("challenge line").text) == 0);
    ck_assert(strcmp(forge_line(&forge).text, text_of("proof line").text) == 0);
    expect("C", bytes, bytes_of_line(bytes, line.text));
    expect("key id", forge.signer.credential.id.bytes, FI_KEY_ID_SIZE);
    expect("binding", forge.proof.binding.fingerprint, forge.proof.binding.present ? 32 : 0);
    ck_assert(fi_message_build(&message, &forge.challenge, &forge.proof.binding));
    expect("M", message.bytes, sizeof message.bytes);
}

TEST_ROWS(the_provers_steps_give_the_stated_values, SUITES)
{
    const struct fi_suite *const suite = suites[row];
    struct forge forge = read_vector(suite->name, suite);
    const struct signed_data data = forge_signed_data(&forge);
    struct fi_scalar k, c, u;
    struct fi_point point;
    uint8_t digest[FI_WIDE_SIZE];

    forge.signature.length = load(forge.signature.bytes, sizeof forge.signature.bytes, "signature");
    expect("authData", data.bytes, FI_AUTH_DATA_SIZE);
    expect("SHA-256(M)", data.bytes + FI_AUTH_DATA_SIZE, 32);
    ck_assert(library_accepts(&forge.signer.credential, &data, &forge.signature));
    ck_assert(forge_prove_honestly(&forge) && forge_statement(&forge));
    ck_assert(strcmp(forge_line(&forge).text, text_of("proof line").text) == 0);
    expect("R", forge.proof.r.bytes, 32);
    expect("Base", forge.statement.base.bytes, suite->point_size);
    expect("Y", forge.statement.target.bytes, suite->point_size);
    load(&forge.witness, sizeof forge.witness, "w");
    ck_assert(suite->commit(&point, &forge.statement, &forge.witness));
    expect("Y", point.bytes, suite->point_size);
    load(&k, sizeof k, "k");
    ck_assert(suite->commit(&point, &forge.statement, &k));
    expect("T", point.bytes, suite->point_size);
    load(digest, sizeof digest, "digest for c");
    ck_assert(suite->reduce(&c, digest) && suite->respond(&u, &k, &c, &forge.witness));
    expect("c", c.bytes, FI_SCALAR_SIZE);
    expect("u", u.bytes, FI_SCALAR_SIZE);
}

TEST(a_proof_that_holds_is_refused_without_a_touch)
{
    struct forge forge = read_vector("a refusal", suites[1]);
    const struct fi_credentials credentials = {.items = &forge.signer.credential, .count = 1};
    struct fi_verifier verifier = {.challenge = forge.challenge,
                                   .credentials = &credentials,
                                   .deadline = fi_deadline_in(600000),
                                   .read_only = true,
                                   .open = true};
    struct fi_fault refusal;

    forge.signer.credential.resident = true;
    ck_assert(forge_holds(&forge));
    ck_assert(!fi_verifier_finish(&verifier, fi_span_of(text_of("proof line").text), &refusal));
    ck_assert_int_eq(refusal.reason, FI_NO_PRESENCE);
}

TEST(the_passkeys_vector_leads_from_the_link_to_admission)
{
    struct fi_credential passkey = {0};
    const struct fi_credentials credentials = {.items = &passkey, .count = 1};
    struct fi_web_address page;
    struct fi_verifier verifier = {.credentials = &credentials,
                                   .origin = page.origin,
                                   .deadline = fi_deadline_in(600000),
                                   .read_only = true,
                                   .open = true};
    struct fi_web_request request;
    struct fi_web_reply_key key;
    struct fi_web_answer answer;
    uint8_t bytes[FI_LINE_SIZE];

    open_vector("a passkey", &passkey, &fi_es256);
    SUCCEEDS(fi_page_parse(&page, fi_span_of(text_of("origin").text), &fault));
    SUCCEEDS(fi_credential_set_rp_id(&passkey, fi_span_of(page.host), &fault));
    memcpy(passkey.origin, page.origin, sizeof passkey.origin);
    const size_t length = load(bytes, sizeof bytes, "C");
    SUCCEEDS(fi_long_challenge_read(&verifier.challenge, (struct fi_bytes){bytes, length}, &fault));
    ck_assert(fi_web_request_make(&request, &verifier.challenge, &page));
    ck_assert(strcmp(request.link, text_of("link").text) == 0);
    ck_assert(strcmp(request.topic.text, text_of("request topic").text) == 0);
    ck_assert(strcmp(request.reply_topic.text, text_of("reply topic").text) == 0);
    ck_assert(strcmp(request.sealed, text_of("request").text) == 0);

    struct line reply = text_of("reply");
    load(key.secret_half, sizeof key.secret_half, "reply secret");
    memcpy(key.public_half, verifier.challenge.reply_key, sizeof key.public_half);
    ck_assert(fi_web_answer_open(&answer, fi_span_of(reply.text), &key));
    expect("P", answer.bytes + 1, answer.length - 1);
    SUCCEEDS(fi_verifier_finish_web(&verifier, fi_web_answer_bytes(&answer), "", &fault));
    reply.text[0] ^= 1;
    ck_assert(!fi_web_answer_open(&answer, fi_span_of(reply.text), &key));
}
