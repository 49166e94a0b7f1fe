#include "common/registry/keyring.h"

#include <string.h>
#include <unistd.h>

#include "common/base/encoding.h"

#define KEY_TAG "facein-keyring-v1"

static bool read_base64(uint8_t *out, size_t size, struct fi_span *line)
{
    struct fi_writer writer = fi_writer_over(out, size);
    struct fi_span word;

    return fi_span_word(line, &word) && fi_base64_decode(&writer, word, FI_BASE64_PADDED) &&
           writer.length == size;
}

static bool take_word(struct fi_span *line, const char *wanted)
{
    struct fi_span word;
    return fi_span_word(line, &word) && fi_span_is_caseless(word, wanted);
}

static bool is_spent(struct fi_span line)
{
    return fi_span_trim(line).length == 0;
}

static bool read_seal(struct fi_keyring *keyring, struct fi_span line)
{
    struct fi_seal seal;
    struct fi_span id;

    if (keyring->count == FI_KEYRING_SEALS_MAX || !take_word(&line, "key") ||
        !fi_span_word(&line, &id) ||
        !fi_hex_decode(seal.key_id.bytes, sizeof seal.key_id.bytes, id) ||
        fi_keyring_find(keyring, &seal.key_id) != NULL ||
        !read_base64(seal.box, sizeof seal.box, &line))
        return false;
    seal.login_password = fi_span_is_caseless(fi_span_trim(line), FI_KEYRING_LOGIN_MARK);
    keyring->seals[keyring->count++] = seal;
    return seal.login_password || is_spent(line);
}

bool fi_keyring_parse(struct fi_keyring *keyring, struct fi_span text, struct fi_fault *fault)
{
    struct fi_lines lines = fi_lines_over(text);
    struct fi_span line;

    *keyring = (struct fi_keyring){0};
    bool ok = fi_lines_next(&lines, &line) && take_word(&line, FI_KEYRING_HEADING);
    if (ok && !fi_span_is_exactly(fi_span_trim(line), FI_KEYRING_VERSION))
        return fi_failf(fault, FI_BAD_INPUT, "a later release of FaceIn wrote this; upgrade");
    ok = ok && fi_lines_next(&lines, &line) && take_word(&line, "salt") &&
         read_base64(keyring->salts, sizeof keyring->salts, &line) && is_spent(line);
    while (ok && fi_lines_next(&lines, &line))
        ok = read_seal(keyring, line);
    if (ok)
        keyring->present = true;
    else
        keyring->count = 0;
    return ok || fi_failf(fault, FI_BAD_INPUT,
                          "line %zu is damaged; run 'facein keyring --remove' for this user, and "
                          "seal the password again",
                          lines.number > 0 ? lines.number : 1);
}

/* Whoever has read the salts can spend a raced touch on them. */
static bool is_private(int fd, struct fi_fault *fault)
{
    struct stat status;

    return (fstat(fd, &status) == 0 && (status.st_mode & (S_IRGRP | S_IROTH)) == 0) ||
           fi_failf(fault, FI_FILE_UNSAFE,
                    "others can read it; run 'facein keyring --remove' for this user, and seal "
                    "the password again");
}

bool fi_keyring_load(struct fi_keyring *keyring, const char *user, struct fi_fault *fault)
{
    const struct fi_path path = fi_path_in(FI_KEYRING_DIRECTORY, user);
    struct fi_directory directory;
    struct fi_file file = {0};
    int fd = -1;

    *keyring = (struct fi_keyring){0};
    bool ok = fi_directory_open(&directory, FI_KEYRING_DIRECTORY, FI_ABSENT_IS_EMPTY, fault) &&
              fi_trusted_open_in(&fd, &directory, user, fault);
    fi_directory_close(&directory);
    if (!ok || fd < 0)
        return ok;
    ok = fi_file_read(&file, fd, path.text, FI_KEYRING_FILE_MAX, fault) &&
         ((is_private(fd, fault) && fi_keyring_parse(keyring, fi_file_span(&file), fault)) ||
          fi_fail_at(fault, "%s", path.text));
    close(fd);
    fi_file_free(&file);
    return ok;
}

const struct fi_seal *fi_keyring_find(const struct fi_keyring *keyring, const struct fi_key_id *id)
{
    for (size_t i = 0; i < keyring->count; i++) {
        if (fi_key_id_equal(&keyring->seals[i].key_id, id))
            return &keyring->seals[i];
    }
    return NULL;
}

bool fi_seal_derive(struct fi_seal_key *key, const struct fi_seal *seal, const char *user,
                    const struct fi_keyring_secret *secret)
{
    struct fi_writer context = fi_writer_over(key->context, sizeof key->context);
    const struct fi_bytes tag = fi_bytes_of(KEY_TAG);

    fi_write_text(&context, FI_PREFIX_32, user);
    fi_write_raw(&context, seal->key_id.bytes, sizeof seal->key_id.bytes);
    key->context_length = context.length;
    return !context.failed && crypto_generichash(key->key, sizeof key->key, tag.data, tag.length,
                                                 secret->bytes, sizeof secret->bytes) == 0;
}

bool fi_seal_open(struct fi_keyring_password *password, const struct fi_seal *seal,
                  const char *user, const struct fi_keyring_secret *secret)
{
    struct fi_seal_key key;

    const bool opened =
        fi_seal_derive(&key, seal, user, secret) &&
        crypto_aead_xchacha20poly1305_ietf_decrypt(
            (uint8_t *)password->text, NULL, NULL, seal->box + FI_KEYRING_NONCE_SIZE,
            sizeof seal->box - FI_KEYRING_NONCE_SIZE, key.context, key.context_length, seal->box,
            key.key) == 0;
    sodium_memzero(&key, sizeof key);
    password->text[sizeof password->text - 1] = '\0';
    return opened;
}
