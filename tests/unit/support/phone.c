#include "tests/unit/support/phone.h"

#include <sodium.h>

#include "common/base/clock.h"
#include "tests/unit/support/forge.h"

struct client_data {
    char text[1024];
};

struct phone phone_new(void)
{
    struct phone phone = {.signer = signer_new(&fi_es256),
                          .type = "webauthn.get",
                          .origin = PHONE_ORIGIN,
                          .tail = ",\"crossOrigin\":false}",
                          .tag = "facein-web-proof-v1",
                          .code = "",
                          .version = 2,
                          .flags = SYNCED};

    SUCCEEDS(fi_credential_set_rp_id(&phone.signer.credential, SPAN(PHONE_HOST), &fault));
    strcpy(phone.signer.credential.origin, PHONE_ORIGIN);
    seeded_fill(&phone.other_id, sizeof phone.other_id);
    return phone;
}

static struct client_data client_data_of(const struct phone *phone,
                                         const struct fi_challenge *challenge)
{
    struct client_data data = {""};
    struct fi_message message;
    uint8_t digest[crypto_hash_sha256_BYTES];

    ck_assert(fi_message_build(&message, challenge, &(struct fi_binding){0}));
    crypto_hash_sha256(digest, message.bytes, sizeof message.bytes);
    ck_assert(fi_append(data.text, sizeof data.text,
                        "{\"type\":\"%s\",\"challenge\":\"%s\",\"origin\":\"%s\"%s", phone->type,
                        line_of("", digest, sizeof digest).text, phone->origin, phone->tail));
    return data;
}

static void write_candidate(struct fi_writer *writer, const struct fi_key_id *id,
                            const struct fi_scalar *c, const struct fi_scalar *u)
{
    fi_write_raw(writer, id->bytes, sizeof id->bytes);
    fi_write_raw(writer, c->bytes, sizeof c->bytes);
    fi_write_raw(writer, u->bytes, sizeof u->bytes);
}

struct fi_web_answer phone_reply(const struct phone *phone, const struct fi_challenge *challenge)
{
    const struct fi_credential *const credential = &phone->signer.credential;
    const struct client_data data = client_data_of(phone, challenge);
    const struct fi_scalar junk = seeded_scalar(&fi_es256);
    const bool is_first =
        (memcmp(&credential->id, &phone->other_id, FI_KEY_ID_SIZE) < 0) != phone->out_of_order;
    struct forge forge = {.signer = phone->signer,
                          .client_data = data.text,
                          .tag = phone->tag,
                          .proof = {.flags = phone->flags, .counter = phone->counter}};
    struct fi_web_answer answer;
    struct fi_writer writer = fi_writer_over(answer.bytes, sizeof answer.bytes);

    forge_prove(&forge);
    fi_write_text(&writer, FI_PREFIX_8, phone->code);
    fi_write_u8(&writer, phone->version);
    fi_write_u8(&writer, phone->flags);
    fi_write_u32(&writer, phone->counter);
    fi_write_raw(&writer, forge.proof.r.bytes, sizeof forge.proof.r.bytes);
    if (!is_first)
        write_candidate(&writer, &phone->other_id, &junk, &junk);
    write_candidate(&writer, &credential->id, &forge.proof.c, &forge.proof.u);
    if (is_first)
        write_candidate(&writer, &phone->other_id, &junk, &junk);
    fi_write_u8(&writer, phone->form);
    fi_write_text(&writer, FI_PREFIX_8, phone->tail);
    if (challenge->purpose == FI_PURPOSE_ENROLMENT)
        fi_write_raw(&writer, credential->key.bytes, fi_es256.point_size);
    ck_assert(!writer.failed);
    answer.length = writer.length;
    return answer;
}

void approval_prepare(struct approval *approval)
{
    const struct phone phone = phone_new();

    *approval = (struct approval){
        .phone = phone,
        .enrolled = {phone.signer.credential, phone_new().signer.credential},
        .credentials = {approval->enrolled, FI_COUNT(approval->enrolled)},
        .verifier = {.challenge = {.purpose = FI_PURPOSE_LOGIN,
                                   .route = FI_ROUTE_WEB,
                                   .verification_required = true,
                                   .user = "alice",
                                   .service = "sudo",
                                   .host = "testhost",
                                   .command = {.program = "sudo",
                                               .arguments = "id",
                                               .arguments_length = sizeof "id"}},
                     .credentials = &approval->credentials,
                     .origin = PHONE_ORIGIN,
                     .state_directory = "/nonexistent",
                     .read_only = true,
                     .deadline = fi_deadline_in(600000)},
        .typed_code = "",
    };
}

bool approval_finish(struct approval *approval, struct fi_bytes reply)
{
    return fi_verifier_finish_web(&approval->verifier, reply, approval->typed_code, &fault);
}

bool approval_run(struct approval *approval)
{
    SUCCEEDS(fi_verifier_begin(&approval->verifier, &fault));
    const struct fi_web_answer reply = phone_reply(&approval->phone, &approval->verifier.challenge);
    return approval_finish(approval, fi_web_answer_bytes(&reply));
}
