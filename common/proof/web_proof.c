#include "common/proof/web_proof.h"

#include <sodium.h>
#include <string.h>

#include "common/base/encoding.h"
#include "common/proof/claim.h"

#define CHALLENGE_TAG "facein-web-proof-v1"
#define SAME_ORIGIN ",\"crossOrigin\":false"

static bool malformed(struct fi_fault *fault)
{
    return fi_failf(fault, FI_MALFORMED,
                    "the phone's reply is malformed; upload the page of this release again");
}

static bool read_proof(struct fi_reader *reader, struct fi_web_proof *proof)
{
    const uint8_t version = fi_read_u8(reader);

    proof->flags = fi_read_u8(reader);
    proof->counter = fi_read_u32(reader);
    fi_read_into(reader, proof->r.bytes, sizeof proof->r.bytes);
    for (size_t i = 0; i < FI_WEB_CANDIDATES; i++) {
        struct fi_web_candidate *const candidate = &proof->candidates[i];

        fi_read_into(reader, candidate->key_id.bytes, FI_KEY_ID_SIZE);
        fi_read_into(reader, candidate->c.bytes, FI_SCALAR_SIZE);
        fi_read_into(reader, candidate->u.bytes, FI_SCALAR_SIZE);
    }
    const uint8_t form = fi_read_u8(reader);
    proof->escapes_slashes = form == 1;
    fi_read_text(reader, FI_PREFIX_8, proof->tail, sizeof proof->tail);
    /* A fixed order keeps the proof from telling which of s and n - s the passkey returned. */
    const int order = memcmp(proof->candidates[0].key_id.bytes, proof->candidates[1].key_id.bytes,
                             FI_KEY_ID_SIZE);
    return version == FI_WEB_PROOF_VERSION && form <= 1 && order < 0;
}

static bool is_code_due(const char *code, const struct fi_challenge *challenge)
{
    const size_t digits = challenge->code_required ? FI_WEB_CODE_DIGITS : 0;
    return strspn(code, "0123456789") == digits && code[digits] == '\0';
}

bool fi_web_reply_parse(struct fi_web_reply *reply, struct fi_bytes bytes,
                        const struct fi_challenge *challenge, struct fi_fault *fault)
{
    struct fi_reader reader = fi_reader_over(bytes.data, bytes.length);

    memset(reply, 0, sizeof *reply);
    fi_read_text(&reader, FI_PREFIX_8, reply->code, sizeof reply->code);
    if (fi_read_done(&reader))
        return fi_failf(fault, FI_REFUSED, "the request was refused on the phone");
    if (!read_proof(&reader, &reply->proof) || !is_code_due(reply->code, challenge))
        return malformed(fault);
    if (challenge->purpose == FI_PURPOSE_ENROLMENT)
        fi_read_into(&reader, reply->key.bytes, fi_es256.point_size);
    return fi_read_done(&reader) || malformed(fault);
}

bool fi_web_tail_valid(const char *tail)
{
    /* JSON has no other way than the last to spell a letter. */
    static const char *const barred[] = {
        "\"type\"", "\"challenge\"", "\"origin\"", "\"crossOrigin\"", "\"topOrigin\"", "\\u",
    };

    if (strncmp(tail, SAME_ORIGIN, strlen(SAME_ORIGIN)) == 0)
        tail += strlen(SAME_ORIGIN);
    for (size_t i = 0; i < FI_COUNT(barred); i++) {
        if (strstr(tail, barred[i]) != NULL)
            return false;
    }
    return strcmp(tail, "}") == 0 || (tail[0] == ',' && tail[strlen(tail) - 1] == '}');
}

/* The type, the challenge and the origin are the verifier's own; only the tail is the phone's. */
static bool build_client_data(char text[static FI_CLIENT_DATA_SIZE],
                              const struct fi_message *message, const char *origin,
                              const struct fi_web_proof *proof)
{
    uint8_t digest[crypto_hash_sha256_BYTES];
    char encoded[FI_BASE64_SIZE(sizeof digest)] = "";
    const char *const slashes = strstr(origin, "//");

    text[0] = '\0';
    return slashes != NULL &&
           crypto_hash_sha256(digest, message->bytes, sizeof message->bytes) == 0 &&
           fi_base64_append(encoded, sizeof encoded, (struct fi_bytes){digest, sizeof digest},
                            FI_BASE64_URL) &&
           fi_append(text, FI_CLIENT_DATA_SIZE,
                     "{\"type\":\"webauthn.get\",\"challenge\":\"%s\",\"origin\":\"https:%s%s\"%s",
                     encoded, proof->escapes_slashes ? "\\/\\/" : "//", slashes + 2, proof->tail);
}

bool fi_web_proof_holds(const struct fi_web_proof *proof, const struct fi_web_candidate *candidate,
                        const struct fi_credential *credential,
                        const struct fi_challenge *challenge)
{
    char client_data[FI_CLIENT_DATA_SIZE];
    struct fi_claim claim = {.credential = credential, .client_data = client_data, .r = proof->r};

    return fi_message_build(&claim.message, challenge, &(struct fi_binding){0}) &&
           build_client_data(client_data, &claim.message, credential->origin, proof) &&
           fi_claim_set_data(&claim, proof->flags, proof->counter) &&
           fi_claim_proved(&claim, CHALLENGE_TAG, &candidate->c, &candidate->u);
}
