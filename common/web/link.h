/* What follows from a challenge on route web: its link, its two topics and the sealed messages. */
#ifndef FACEIN_WEB_LINK_H
#define FACEIN_WEB_LINK_H

#include "common/base/encoding.h"
#include "common/formats/web_address.h"
#include "common/proof/web_proof.h"

#define FI_WEB_LINK_SIZE (FI_URL_MAX + sizeof "#" + 22)
#define FI_WEB_TOPIC_SIZE 27
#define FI_WEB_TOPIC_BYTES 18
#define FI_WEB_REQUEST_SIZE 4096 /* the longest message that ntfy takes, and a NUL */
#define FI_WEB_SEAL_OVERHEAD 48
#define FI_WEB_SEALED_SIZE FI_BASE64_SIZE(FI_WEB_REPLY_MAX + FI_WEB_SEAL_OVERHEAD)

struct fi_web_topic {
    char text[FI_WEB_TOPIC_SIZE];
};

struct fi_web_request {
    char link[FI_WEB_LINK_SIZE];
    struct fi_web_topic topic;
    struct fi_web_topic reply_topic;
    char sealed[FI_WEB_REQUEST_SIZE];
};

/* An X25519 key pair for one attempt. */
struct fi_web_reply_key {
    uint8_t public_half[FI_REPLY_KEY_SIZE];
    uint8_t secret_half[32];
};

/* An opened reply. */
struct fi_web_answer {
    uint8_t bytes[FI_WEB_REPLY_MAX];
    size_t length;
};

static inline struct fi_bytes fi_web_answer_bytes(const struct fi_web_answer *answer)
{
    return (struct fi_bytes){answer->bytes, answer->length};
}

FI_CHECKED bool fi_web_topic_of(struct fi_web_topic *topic,
                                const uint8_t bytes[static FI_WEB_TOPIC_BYTES]);
FI_CHECKED bool fi_web_reply_key_draw(struct fi_web_reply_key *key);
FI_CHECKED bool fi_web_request_make(struct fi_web_request *request,
                                    const struct fi_challenge *challenge,
                                    const struct fi_web_address *page);
/* False for any line that was not sealed to this key. */
FI_CHECKED bool fi_web_answer_open(struct fi_web_answer *answer, struct fi_span line,
                                   const struct fi_web_reply_key *key);

#endif
