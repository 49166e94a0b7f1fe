#include "common/web/link.h"

#include <sodium.h>
#include <string.h>

#include "common/base/random.h"

#define SECRET_SIZE 16
#define TAG_MAX 32

_Static_assert(FI_WEB_SEAL_OVERHEAD == crypto_box_SEALBYTES, "a sealed box has a key and a tag");
_Static_assert(((FI_LONG_CHALLENGE_MAX + crypto_secretbox_MACBYTES) * 4 + 2) / 3 <
                   FI_WEB_REQUEST_SIZE,
               "the longest challenge must fit one message");

/* K(tag, x) of facein-protocol(7). */
static bool derive(uint8_t out[static crypto_hash_sha256_BYTES], const char *tag,
                   struct fi_bytes input)
{
    uint8_t bytes[4 + TAG_MAX + FI_LONG_CHALLENGE_MAX];
    struct fi_writer writer = fi_writer_over(bytes, sizeof bytes);

    fi_write_text(&writer, FI_PREFIX_32, tag);
    fi_write_raw(&writer, input.data, input.length);
    return !writer.failed && crypto_hash_sha256(out, bytes, writer.length) == 0;
}

bool fi_web_topic_of(struct fi_web_topic *topic, const uint8_t bytes[static FI_WEB_TOPIC_BYTES])
{
    *topic = (struct fi_web_topic){"fi"};
    return fi_base64_append(topic->text, sizeof topic->text,
                            (struct fi_bytes){bytes, FI_WEB_TOPIC_BYTES}, FI_BASE64_URL);
}

static bool derive_topic(struct fi_web_topic *topic, const char *tag, struct fi_bytes secret)
{
    uint8_t digest[crypto_hash_sha256_BYTES];
    return derive(digest, tag, secret) && fi_web_topic_of(topic, digest);
}

/* The key follows from the plain text and so serves only once, which allows a nonce of zeroes. */
static bool seal(char sealed[static FI_WEB_REQUEST_SIZE], struct fi_bytes plain,
                 struct fi_bytes secret)
{
    static const uint8_t nonce[crypto_secretbox_NONCEBYTES] = {0};
    uint8_t key[crypto_secretbox_KEYBYTES];
    uint8_t box[crypto_secretbox_MACBYTES + FI_LONG_CHALLENGE_MAX];

    return derive(key, "facein-request-key", secret) &&
           crypto_secretbox_easy(box, plain.data, plain.length, nonce, key) == 0 &&
           fi_base64_append(sealed, FI_WEB_REQUEST_SIZE,
                            (struct fi_bytes){box, crypto_secretbox_MACBYTES + plain.length},
                            FI_BASE64_URL);
}

bool fi_web_request_make(struct fi_web_request *request, const struct fi_challenge *challenge,
                         const struct fi_web_address *page)
{
    uint8_t bytes[FI_LONG_CHALLENGE_MAX];
    uint8_t digest[crypto_hash_sha256_BYTES];
    struct fi_writer writer = fi_writer_over(bytes, sizeof bytes);
    const struct fi_bytes secret = {digest, SECRET_SIZE};

    memset(request, 0, sizeof *request);
    fi_challenge_write(&writer, challenge);
    const struct fi_bytes plain = {bytes, writer.length};
    return !writer.failed && derive(digest, "facein-link", plain) &&
           fi_append(request->link, sizeof request->link, "%s#", page->url) &&
           fi_base64_append(request->link, sizeof request->link, secret, FI_BASE64_URL) &&
           derive_topic(&request->topic, "facein-request-topic", secret) &&
           derive_topic(&request->reply_topic, "facein-reply-topic", secret) &&
           seal(request->sealed, plain, secret);
}

/* crypto_box_keypair would abort the calling program if the generator failed. */
bool fi_web_reply_key_draw(struct fi_web_reply_key *key)
{
    return fi_random(key->secret_half, sizeof key->secret_half) &&
           crypto_scalarmult_base(key->public_half, key->secret_half) == 0;
}

bool fi_web_answer_open(struct fi_web_answer *answer, struct fi_span line,
                        const struct fi_web_reply_key *key)
{
    uint8_t box[crypto_box_SEALBYTES + sizeof answer->bytes];
    struct fi_writer decoded = fi_writer_over(box, sizeof box);

    answer->length = 0;
    if (!fi_base64_decode(&decoded, line, FI_BASE64_URL) ||
        crypto_box_seal_open(answer->bytes, box, decoded.length, key->public_half,
                             key->secret_half) != 0)
        return false;
    answer->length = decoded.length - crypto_box_SEALBYTES;
    return true;
}
