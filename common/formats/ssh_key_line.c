#include "common/formats/ssh_key_line.h"

#include <string.h>
#include <time.h>

#include "common/base/clock.h"
#include "common/base/encoding.h"
#include "common/base/escape.h"
#include "common/formats/ssh_key.h"

static const char *const type_prefixes[] = {"sk-", "ssh-", "ecdsa-sha2-"};

/* These options only grant something, so dropping them weakens nothing. */
static const char *const permissions[] = {
    "no-touch-required",
    "touch-required",
    "no-verify-required",
    "agent-forwarding",
    "port-forwarding",
    "x11-forwarding",
    "pty",
    "user-rc",
};

static bool is_type(struct fi_span word)
{
    for (size_t i = 0; i < FI_COUNT(type_prefixes); i++) {
        if (fi_span_skip_caseless(&word, type_prefixes[i]))
            return memchr(word.text, ':', word.length) == NULL;
    }
    return false;
}

/* Leaves the line after the type. */
static bool find_type(struct fi_span *line, struct fi_span *options, struct fi_span *type)
{
    *options = fi_span_of("");
    fi_span_word(line, type);
    if (is_type(*type))
        return true;
    *options = *type;
    fi_span_word(line, type);
    return is_type(*type);
}

bool fi_ssh_key_line_recognised(struct fi_span line)
{
    struct fi_span options;
    struct fi_span type;

    return find_type(&line, &options, &type);
}

static bool take_digits(struct fi_span *digits, size_t count, uint64_t most, int *out)
{
    uint64_t value = 0;

    if (digits->length < count ||
        !fi_span_number((struct fi_span){digits->text, count}, most, &value))
        return false;
    fi_span_take(digits, count);
    *out = (int)value;
    return true;
}

/* YYYYMMDD[HHMM[SS]], in local time unless Z follows. Gives the UTC day in which that falls. */
static bool read_moment(struct fi_span text, uint32_t *date)
{
    struct tm parts = {.tm_isdst = -1};
    int day = 0;

    if (!take_digits(&text, 8, UINT32_MAX, &day) ||
        !fi_date_parse(fi_span_of(fi_date_text((uint32_t)day).text), date) ||
        (take_digits(&text, 2, 23, &parts.tm_hour) && !take_digits(&text, 2, 59, &parts.tm_min)))
        return false;
    take_digits(&text, 2, 59, &parts.tm_sec);
    if (text.length > 0)
        return fi_span_is_caseless(text, "Z") || fi_span_is_caseless(text, "UTC");
    parts.tm_year = day / 10000 - 1900;
    parts.tm_mon = day / 100 % 100 - 1;
    parts.tm_mday = day % 100;
    const time_t moment = mktime(&parts);
    if (moment < 0 || gmtime_r(&moment, &parts) == NULL)
        return false;
    const int utc = (parts.tm_year + 1900) * 10000 + (parts.tm_mon + 1) * 100 + parts.tm_mday;
    return fi_date_parse(fi_span_of(fi_date_text((uint32_t)utc).text), date);
}

static bool read_expiry(struct fi_credential *credential, struct fi_span value,
                        struct fi_fault *fault)
{
    struct fi_span moment;
    uint32_t date = 0;

    if (!fi_span_skip_caseless(&value, "\"") || !fi_span_split(&value, '"', &moment) ||
        value.length > 0 || !read_moment(moment, &date))
        return fi_failf(fault, FI_BAD_INPUT,
                        "expiry-time is not a date; write expiry-time=\"YYYYMMDD\"");
    if (credential->expires == 0 || date < credential->expires)
        credential->expires = date;
    return true;
}

static bool read_option(struct fi_credential *credential, struct fi_span option,
                        struct fi_fault *fault)
{
    struct fi_span name;

    if (fi_span_is_caseless(option, "verify-required")) {
        credential->always_verify = true;
        return true;
    }
    for (size_t i = 0; i < FI_COUNT(permissions); i++) {
        if (fi_span_is_caseless(option, permissions[i]))
            return true;
    }
    fi_span_split(&option, '=', &name);
    if (fi_span_is_caseless(name, "expiry-time"))
        return read_expiry(credential, option, fault);
    return fi_failf(fault, FI_BAD_INPUT,
                    "FaceIn cannot honour the restriction \"%s\"; give the key without it only if "
                    "it may do all that the user may",
                    fi_shown_span(name).text);
}

/* No option that is accepted has a comma in its value, so quotes need no care here. */
static bool read_options(struct fi_credential *credential, struct fi_span options,
                         struct fi_fault *fault)
{
    while (options.length > 0) {
        struct fi_span option;

        fi_span_split(&options, ',', &option);
        if (!read_option(credential, option, fault))
            return false;
    }
    return true;
}

static bool read_blob(struct fi_credential *credential, struct fi_span type, struct fi_span text,
                      struct fi_fault *fault)
{
    const struct fi_suite *const suite =
        fi_sk_suite((struct fi_bytes){(const uint8_t *)type.text, type.length});
    uint8_t bytes[FI_SK_BLOB_MAX];
    struct fi_writer blob = fi_writer_over(bytes, sizeof bytes);

    if (suite == NULL)
        return fi_failf(fault, FI_BAD_INPUT,
                        "%s is not the plain key of a security key; make one with 'facein keygen' "
                        "or 'ssh-keygen -t ecdsa-sk'",
                        fi_shown_span(type).text);
    const bool decoded = fi_base64_decode(&blob, text, FI_BASE64_PADDED) && blob.length > 0;
    struct fi_reader reader = fi_reader_over(bytes, blob.length);
    if (decoded && !fi_sk_read(&reader, credential, fault))
        return false;
    return (decoded && fi_read_done(&reader) && credential->suite == suite) ||
           fi_failf(fault, FI_BAD_INPUT, "the key is damaged or cut short; copy it again");
}

void fi_ssh_key_label(struct fi_credential *credential, struct fi_span comment)
{
    struct fi_fault ignored;

    comment = fi_span_trim(comment);
    if (comment.length > FI_LABEL_MAX)
        comment.length = FI_LABEL_MAX;
    while (comment.length > 0 && !fi_credential_set_label(credential, comment, &ignored))
        comment.length--;
    if (comment.length == 0)
        memcpy(credential->label, "ssh", sizeof "ssh");
}

bool fi_ssh_key_line_parse(struct fi_credential *credential, struct fi_span line,
                           struct fi_fault *fault)
{
    struct fi_span options;
    struct fi_span type;
    struct fi_span blob;

    memset(credential, 0, sizeof *credential);
    if (!find_type(&line, &options, &type))
        return fi_failf(fault, FI_BAD_INPUT,
                        "not an OpenSSH public key; copy the .pub file's line");
    fi_span_word(&line, &blob);
    fi_ssh_key_label(credential, line);
    if (!read_blob(credential, type, blob, fault) || !read_options(credential, options, fault))
        return false;
    return fi_credential_is_openssh(credential) ||
           fi_failf(fault, FI_BAD_INPUT,
                    "the key's application does not begin \"ssh:\", so no route can use its public "
                    "half; import its key file");
}

bool fi_ssh_key_line_format(const struct fi_credential *credential,
                            char line[static FI_SSH_KEY_LINE_SIZE])
{
    uint8_t bytes[FI_SK_BLOB_MAX];
    struct fi_writer blob = fi_writer_over(bytes, sizeof bytes);

    line[0] = '\0';
    if (credential->always_verify)
        fi_append(line, FI_SSH_KEY_LINE_SIZE, "verify-required%s",
                  credential->expires != 0 ? "," : " ");
    if (credential->expires != 0)
        fi_append(line, FI_SSH_KEY_LINE_SIZE, "expiry-time=\"%uZ\" ", credential->expires);
    fi_sk_write(&blob, credential);
    return !blob.failed &&
           fi_append(line, FI_SSH_KEY_LINE_SIZE, "%s ", fi_sk_type(credential->suite)) &&
           fi_base64_append(line, FI_SSH_KEY_LINE_SIZE, (struct fi_bytes){bytes, blob.length},
                            FI_BASE64_PADDED) &&
           fi_append(line, FI_SSH_KEY_LINE_SIZE, " %s", credential->label);
}
