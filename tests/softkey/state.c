#include "state.h"

#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "crypto.h"

struct state *key;

void state_open(void)
{
    int fd = open("state", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        err(1, "state");
    bool is_new = lseek(fd, 0, SEEK_END) == 0;
    if (ftruncate(fd, sizeof *key) != 0)
        err(1, "state");
    key = mmap(NULL, sizeof *key, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (key == MAP_FAILED)
        err(1, "state");
    close(fd);
    if (is_new) {
        random_bytes(key->secret, sizeof key->secret);
        switches_reset();
    }
}

void state_set_pin(const uint8_t *pin, size_t size)
{
    uint8_t hash[HASH_SIZE];
    sha256(pin, size, hash);
    memcpy(key->pin_hash, hash, sizeof key->pin_hash);
    key->has_pin = size > 0;
    key->pin_retries = PIN_TRIES;
}
