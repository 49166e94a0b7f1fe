#include "common/registry/keyring_edit.h"

#include <glob.h>
#include <string.h>

#include "common/base/encoding.h"
#include "common/base/random.h"
#include "common/system/atomic_file.h"

#define EVERY_FILE FI_KEYRING_DIRECTORY "/*"
#define FILE_MODE 0600
#define LOCK_WAIT_MS 5000

bool fi_seal_make(struct fi_seal *seal, const struct fi_keyring_password *password,
                  const char *user, const struct fi_keyring_secret *secret)
{
    struct fi_keyring_password padded = {""};
    struct fi_seal_key key;

    const bool made =
        fi_span_copy(fi_span_of(password->text), padded.text, sizeof padded.text) &&
        fi_random(seal->box, FI_KEYRING_NONCE_SIZE) && fi_seal_derive(&key, seal, user, secret) &&
        crypto_aead_xchacha20poly1305_ietf_encrypt(
            seal->box + FI_KEYRING_NONCE_SIZE, NULL, (const uint8_t *)padded.text,
            sizeof padded.text, key.context, key.context_length, NULL, seal->box, key.key) == 0;
    sodium_memzero(&padded, sizeof padded);
    sodium_memzero(&key, sizeof key);
    return made;
}

bool fi_keyring_format(const struct fi_keyring *keyring, char text[static FI_KEYRING_FILE_MAX])
{
    const size_t size = FI_KEYRING_FILE_MAX;

    text[0] = '\0';
    bool ok = fi_append(text, size, FI_KEYRING_HEADING " " FI_KEYRING_VERSION "\nsalt ") &&
              fi_base64_append(text, size, (struct fi_bytes){keyring->salts, sizeof keyring->salts},
                               FI_BASE64_PADDED);
    for (const struct fi_seal *seal = keyring->seals; ok && seal < keyring->seals + keyring->count;
         seal++)
        ok = fi_append(text, size, "\nkey %s ", fi_key_id_text(&seal->key_id).text) &&
             fi_base64_append(text, size, (struct fi_bytes){seal->box, sizeof seal->box},
                              FI_BASE64_PADDED) &&
             (!seal->login_password || fi_append(text, size, " " FI_KEYRING_LOGIN_MARK));
    return ok && fi_append(text, size, "\n");
}

static bool store(const struct fi_directory *directory, const char *user,
                  const struct fi_keyring *keyring, struct fi_fault *fault)
{
    char text[FI_KEYRING_FILE_MAX];

    if (!fi_keyring_format(keyring, text))
        return fi_fail(fault, FI_SYSTEM_ERROR);
    const struct fi_span whole = fi_span_of(text);
    return fi_atomic_write(directory, user, FILE_MODE, &whole, 1, fault);
}

static bool drop_seal(struct fi_keyring *keyring, const struct fi_key_id *id)
{
    const struct fi_seal *const seal = fi_keyring_find(keyring, id);

    if (seal == NULL)
        return false;
    keyring->count--;
    keyring->seals[seal - keyring->seals] = keyring->seals[keyring->count];
    return true;
}

static bool add_seal(struct fi_keyring *keyring, const uint8_t salts[static FI_KEYRING_SECRET_SIZE],
                     const struct fi_seal *seal, struct fi_fault *fault)
{
    drop_seal(keyring, &seal->key_id);
    if (keyring->count > 0 && memcmp(keyring->salts, salts, sizeof keyring->salts) != 0)
        return fi_failf(fault, FI_REFUSED, "another key was sealed meanwhile; run this again");
    if (keyring->count == FI_KEYRING_SEALS_MAX)
        return fi_failf(fault, FI_REFUSED,
                        "a password can be sealed to %d keys; revoke one, or start again with "
                        "'facein keyring --remove'",
                        FI_KEYRING_SEALS_MAX);
    memcpy(keyring->salts, salts, sizeof keyring->salts);
    keyring->seals[keyring->count++] = *seal;
    return true;
}

bool fi_keyring_add(const char *user, const uint8_t salts[static FI_KEYRING_SECRET_SIZE],
                    const struct fi_seal *seal, struct fi_fault *fault)
{
    struct fi_locked_directory locked;
    struct fi_keyring keyring;

    const bool ok = fi_directory_lock(&locked, FI_KEYRING_DIRECTORY, LOCK_WAIT_MS, fault) &&
                    fi_keyring_load(&keyring, user, fault) &&
                    add_seal(&keyring, salts, seal, fault) &&
                    store(&locked.directory, user, &keyring, fault);
    fi_directory_unlock(&locked);
    return ok;
}

bool fi_keyring_remove(const char *user, bool *existed, struct fi_fault *fault)
{
    struct fi_locked_directory locked;
    struct stat status;

    *existed = lstat(fi_path_in(FI_KEYRING_DIRECTORY, user).text, &status) == 0;
    if (!*existed)
        return true;
    const bool ok = fi_directory_lock(&locked, FI_KEYRING_DIRECTORY, LOCK_WAIT_MS, fault) &&
                    fi_atomic_remove(&locked.directory, user, fault);
    fi_directory_unlock(&locked);
    return ok;
}

static bool drop_from(const struct fi_directory *directory, const char *user,
                      const struct fi_key_id *id, size_t *dropped, struct fi_fault *fault)
{
    struct fi_keyring keyring;

    if (!fi_keyring_load(&keyring, user, fault))
        return false;
    if (!drop_seal(&keyring, id))
        return true;
    if (!store(directory, user, &keyring, fault))
        return false;
    ++*dropped;
    return true;
}

/* Goes on past a damaged file, which must not keep a stolen key's seal in another. */
bool fi_keyring_drop_key(const struct fi_key_id *id, size_t *dropped, struct fi_fault *fault)
{
    struct fi_locked_directory locked;
    glob_t files = {0};

    *dropped = 0;
    if (!fi_keyring_in_use())
        return true;
    bool ok = fi_directory_lock(&locked, FI_KEYRING_DIRECTORY, LOCK_WAIT_MS, fault) &&
              (glob(EVERY_FILE, 0, NULL, &files) == 0 ||
               fi_failf(fault, FI_SYSTEM_ERROR, "cannot list " FI_KEYRING_DIRECTORY));
    for (size_t i = 0; i < files.gl_pathc; i++)
        ok = drop_from(&locked.directory, files.gl_pathv[i] + sizeof FI_KEYRING_DIRECTORY, id,
                       dropped, fault) &&
             ok;
    globfree(&files);
    fi_directory_unlock(&locked);
    return ok;
}

bool fi_keyring_in_use(void)
{
    glob_t files = {0};
    const bool found = glob(EVERY_FILE, GLOB_NOSORT, NULL, &files) == 0;

    globfree(&files);
    return found;
}
