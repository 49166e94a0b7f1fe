#include "common/base/random.h"

#include <unistd.h>

/*
 * libsodium's generator, and sodium_init, which starts it, abort the process when the kernel
 * refuses: no way to treat sudo or a screen locker. The rest of libsodium that FaceIn uses
 * (SHA-2, Ed25519 arithmetic, codecs, wiping) keeps no state and needs no initialisation.
 */
bool fi_random(void *out, size_t length)
{
    return getentropy(out, length) == 0;
}
