#include "common/proof/challenge.h"

#include <sodium.h>
#include <string.h>
#include <unistd.h>

#include "common/base/encoding.h"

#define SSHSIG_NAMESPACE "facein-auth"
#define FIXED_SIZE (4 + FI_NONCE_SIZE + 4) /* header, nonce and four length bytes */

enum {
    FLAG_VERIFICATION_REQUIRED = 0x01,
    FLAG_ACTION_SHORTENED = 0x02, /* in a short challenge only */
    FLAG_CODE_REQUIRED = 0x04,    /* in a long one only */
};

bool fi_challenge_describe(struct fi_challenge *challenge, const char *user, const char *service,
                           const char *action, struct fi_fault *fault)
{
    if (user[0] == '\0' || !fi_span_copy(fi_span_of(user), challenge->user, FI_USER_MAX + 1))
        return fi_failf(fault, FI_UNKNOWN_USER, "a user name has 1 to %d bytes", FI_USER_MAX);
    if (service[0] == '\0' ||
        !fi_span_copy(fi_span_of(service), challenge->service, FI_SERVICE_MAX + 1))
        return fi_failf(fault, FI_BAD_SETTING, "a service name has 1 to %d bytes", FI_SERVICE_MAX);
    if (gethostname(challenge->host, sizeof challenge->host) != 0)
        return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot learn the host name");

    size_t room =
        FI_CHALLENGE_MAX - FIXED_SIZE - strlen(user) - strlen(service) - strlen(challenge->host);
    if (room > FI_ACTION_MAX)
        room = FI_ACTION_MAX;
    const size_t length = strnlen(action, room);
    memcpy(challenge->action, action, length);
    challenge->action[length] = '\0';
    challenge->action_shortened = action[length] != '\0';
    return true;
}

static uint8_t flags_of(const struct fi_challenge *challenge)
{
    const uint8_t common = challenge->verification_required ? FLAG_VERIFICATION_REQUIRED : 0;

    if (fi_route_is_long(challenge->route))
        return common | (challenge->code_required ? FLAG_CODE_REQUIRED : 0);
    return common | (challenge->action_shortened ? FLAG_ACTION_SHORTENED : 0);
}

void fi_challenge_write(struct fi_writer *writer, const struct fi_challenge *challenge)
{
    const bool is_long = fi_route_is_long(challenge->route);

    fi_write_u8(writer, is_long ? FI_LONG_CHALLENGE_VERSION : FI_PROTOCOL_VERSION);
    fi_write_u8(writer, (uint8_t)challenge->purpose);
    fi_write_u8(writer, (uint8_t)challenge->route);
    fi_write_u8(writer, flags_of(challenge));
    fi_write_raw(writer, challenge->nonce, sizeof challenge->nonce);
    if (is_long)
        fi_write_raw(writer, challenge->reply_key, sizeof challenge->reply_key);
    fi_write_text(writer, FI_PREFIX_8, challenge->user);
    fi_write_text(writer, FI_PREFIX_8, challenge->service);
    fi_write_text(writer, FI_PREFIX_8, challenge->host);
    if (is_long)
        fi_command_write(writer, &challenge->command);
    else
        fi_write_text(writer, FI_PREFIX_8, challenge->action);
}

bool fi_challenge_fits(const struct fi_challenge *challenge, struct fi_fault *fault)
{
    uint8_t bytes[FI_LONG_CHALLENGE_MAX];
    struct fi_writer writer = fi_writer_over(bytes, sizeof bytes);

    fi_challenge_write(&writer, challenge);
    return !writer.failed || fi_fail(fault, FI_TOO_LONG);
}

bool fi_challenge_format(const struct fi_challenge *challenge, char line[static FI_LINE_SIZE])
{
    uint8_t bytes[FI_CHALLENGE_MAX];
    struct fi_writer writer = fi_writer_over(bytes, sizeof bytes);

    fi_challenge_write(&writer, challenge);
    memcpy(line, FI_CHALLENGE_MARKER, sizeof FI_CHALLENGE_MARKER);
    return !writer.failed && !fi_route_is_long(challenge->route) &&
           fi_base64_append(line, FI_LINE_SIZE, (struct fi_bytes){bytes, writer.length},
                            FI_BASE64_URL);
}

static bool read_after_version(struct fi_reader *reader, struct fi_challenge *challenge,
                               bool is_long)
{
    const uint8_t purpose = fi_read_u8(reader);
    const uint8_t route = fi_read_u8(reader);
    const uint8_t flags = fi_read_u8(reader);

    challenge->purpose = (enum fi_purpose)purpose;
    challenge->route = (enum fi_route)route;
    challenge->verification_required = (flags & FLAG_VERIFICATION_REQUIRED) != 0;
    challenge->action_shortened = (flags & FLAG_ACTION_SHORTENED) != 0;
    challenge->code_required = (flags & FLAG_CODE_REQUIRED) != 0;
    fi_read_into(reader, challenge->nonce, sizeof challenge->nonce);
    if (is_long)
        fi_read_into(reader, challenge->reply_key, sizeof challenge->reply_key);
    fi_read_text(reader, FI_PREFIX_8, challenge->user, sizeof challenge->user);
    fi_read_text(reader, FI_PREFIX_8, challenge->service, sizeof challenge->service);
    fi_read_text(reader, FI_PREFIX_8, challenge->host, sizeof challenge->host);
    if (is_long)
        fi_command_read(reader, &challenge->command);
    else
        fi_read_text(reader, FI_PREFIX_8, challenge->action, sizeof challenge->action);
    return fi_read_done(reader) &&
           (purpose == FI_PURPOSE_LOGIN || purpose == FI_PURPOSE_ENROLMENT) &&
           route != FI_ROUTE_NONE && route < FI_ROUTE_END &&
           fi_route_is_long(challenge->route) == is_long && flags == flags_of(challenge) &&
           challenge->user[0] != '\0' && challenge->service[0] != '\0';
}

bool fi_long_challenge_read(struct fi_challenge *challenge, struct fi_bytes bytes,
                            struct fi_fault *fault)
{
    struct fi_reader reader = fi_reader_over(bytes.data, bytes.length);

    memset(challenge, 0, sizeof *challenge);
    return (bytes.length <= FI_LONG_CHALLENGE_MAX &&
            fi_read_u8(&reader) == FI_LONG_CHALLENGE_VERSION &&
            read_after_version(&reader, challenge, true)) ||
           fi_fail(fault, FI_MALFORMED);
}

bool fi_challenge_parse(struct fi_challenge *challenge, struct fi_span line, struct fi_fault *fault)
{
    uint8_t bytes[FI_CHALLENGE_MAX];
    struct fi_writer decoded = fi_writer_over(bytes, sizeof bytes);

    memset(challenge, 0, sizeof *challenge);
    if (!fi_marked_decode(&decoded, line, FI_CHALLENGE_MARKER))
        return fi_fail(fault, FI_MALFORMED);
    struct fi_reader reader = fi_reader_over(bytes, decoded.length);
    const uint8_t version = fi_read_u8(&reader);
    if (version != FI_PROTOCOL_VERSION)
        return fi_fail(fault,
                       version > FI_PROTOCOL_VERSION ? FI_UPGRADE_CLIENT : FI_UPGRADE_SERVER);
    return read_after_version(&reader, challenge, false) || fi_fail(fault, FI_MALFORMED);
}

void fi_binding_write(struct fi_writer *writer, const struct fi_binding *binding)
{
    fi_write_field(writer, FI_PREFIX_8, binding->fingerprint,
                   binding->present ? sizeof binding->fingerprint : 0);
}

void fi_binding_read(struct fi_reader *reader, struct fi_binding *binding)
{
    const struct fi_bytes field = fi_read_field(reader, FI_PREFIX_8);

    *binding = (struct fi_binding){.present = field.length != 0};
    if (field.length == sizeof binding->fingerprint)
        memcpy(binding->fingerprint, field.data, field.length);
    else if (binding->present)
        reader->failed = true;
}

bool fi_message_build(struct fi_message *message, const struct fi_challenge *challenge,
                      const struct fi_binding *binding)
{
    uint8_t content[FI_LONG_CHALLENGE_MAX + 1 + FI_BINDING_SIZE];
    uint8_t digest[crypto_hash_sha512_BYTES];
    struct fi_writer inner = fi_writer_over(content, sizeof content);
    struct fi_writer outer = fi_writer_over(message->bytes, sizeof message->bytes);

    fi_challenge_write(&inner, challenge);
    fi_binding_write(&inner, binding);
    if (inner.failed || crypto_hash_sha512(digest, content, inner.length) != 0)
        return false;
    fi_write_raw(&outer, "SSHSIG", 6);
    fi_write_text(&outer, FI_PREFIX_32, SSHSIG_NAMESPACE);
    fi_write_text(&outer, FI_PREFIX_32, "");
    fi_write_text(&outer, FI_PREFIX_32, "sha512");
    fi_write_field(&outer, FI_PREFIX_32, digest, sizeof digest);
    return !outer.failed && outer.length == sizeof message->bytes;
}
