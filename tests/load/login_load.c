/*
 * usage: login_load LOGINS USER...   a thread for each USER logs in that often to service "load"
 *        login_load lines USER...    prints the credential of each USER's built-in key
 *
 * A pasted challenge is answered with the built-in key, an Ed25519 key derived from the name, whose
 * counter all processes share. Prints "ready" and starts upon input or its end; then the first
 * thread prints "state HEAP-BYTES RESIDENT-PAGES DESCRIPTORS" after each tenth of its logins.
 */
#include <err.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <security/pam_appl.h>
#include <sodium.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/formats/credential_line.h"
#include "common/proof/proof.h"

#define THREADS_MAX 64
#define DESCRIPTORS_COUNTED 1024

static struct person {
    const char *name;
    struct fi_credential credential;
    uint8_t secret[crypto_sign_SECRETKEYBYTES];
    _Atomic uint32_t *counter;
    char proof[FI_LINE_SIZE];
    pthread_t thread;
} people[THREADS_MAX];
static long logins;
static pthread_barrier_t start;

static void derive_key(struct person *person, const char *name)
{
    uint8_t seed[crypto_hash_sha256_BYTES], key[crypto_sign_PUBLICKEYBYTES];
    struct fi_fault fault;

    *person = (struct person){name, .credential = {.rp_id = FI_RP_ID, .handle_length = 16}};
    snprintf(person->credential.label, sizeof person->credential.label, "%s", name);
    crypto_hash_sha256(seed, (const uint8_t *)name, strlen(name));
    crypto_sign_seed_keypair(key, person->secret, seed);
    if (!fi_credential_set_key(&person->credential, &fi_eddsa, (struct fi_bytes){key, sizeof key},
                               &fault))
        errx(1, "%s", fault.message);
}

static void share_counter(struct person *person)
{
    char path[256];

    snprintf(path, sizeof path, "/run/counter-%s", person->name);
    const int fd = open(path, O_RDWR | O_CREAT, 0600);
    if (ftruncate(fd, sizeof(uint32_t)) != 0)
        err(1, "%s", path);
    person->counter = mmap(NULL, sizeof(uint32_t), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
}

static void prove(struct person *person, const struct fi_challenge *challenge)
{
    const struct fi_binding none = {0};
    uint8_t data[FI_AUTH_DATA_SIZE + crypto_hash_sha256_BYTES], signature[crypto_sign_BYTES];
    const struct fi_assertion assertion = {FI_FLAG_PRESENT, ++*person->counter,
                                           .signature = {signature, sizeof signature}};
    struct fi_writer report = fi_writer_over(data + crypto_hash_sha256_BYTES, 5);
    struct fi_message message;
    struct fi_proof proof;

    if (!fi_message_build(&message, challenge, &none))
        errx(1, "cannot build the message");
    crypto_hash_sha256(data, (const uint8_t *)FI_RP_ID, strlen(FI_RP_ID));
    fi_write_u8(&report, assertion.flags);
    fi_write_u32(&report, assertion.counter);
    crypto_hash_sha256(data + FI_AUTH_DATA_SIZE, message.bytes, sizeof message.bytes);
    crypto_sign_detached(signature, NULL, data, sizeof data, person->secret);
    if (!fi_proof_make(&proof, &person->credential, challenge, &none, &assertion) ||
        !fi_proof_format(&proof, person->proof))
        errx(1, "cannot prove");
}

static int converse(int count, const struct pam_message **messages, struct pam_response **out,
                    void *context)
{
    struct person *const person = context;
    struct fi_challenge challenge;
    struct fi_fault fault;

    *out = calloc(1, sizeof **out);
    if (count != 1 || *out == NULL)
        errx(1, "cannot converse");
    if (messages[0]->msg_style == PAM_PROMPT_ECHO_ON)
        (*out)->resp = strdup(person->proof);
    else if (fi_challenge_parse(&challenge, fi_span_of(messages[0]->msg), &fault))
        prove(person, &challenge);
    return PAM_SUCCESS;
}

static void print_state(void)
{
    const struct mallinfo2 heap = mallinfo2();
    char sizes[128] = "", *resident;
    const int statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    int descriptors = 0;

    if (read(statm, sizes, sizeof sizes - 1) <= 0 || (resident = strchr(sizes, ' ')) == NULL)
        err(1, "statm");
    close(statm);
    for (int fd = 0; fd < DESCRIPTORS_COUNTED; fd++)
        descriptors += fcntl(fd, F_GETFD) >= 0;
    printf("state %zu %ld %d\n", heap.uordblks + heap.hblkhd, strtol(resident, NULL, 10),
           descriptors);
}

static void *log_in_repeatedly(void *context)
{
    struct person *const person = context;
    const struct pam_conv conversation = {converse, person};

    for (long done = 1; done <= logins; done++) {
        pam_handle_t *pam;

        if (pam_start("load", person->name, &conversation, &pam) != PAM_SUCCESS)
            errx(1, "cannot start PAM");
        pthread_barrier_wait(&start);
        const int code = pam_authenticate(pam, 0);
        pthread_barrier_wait(&start);
        pam_end(pam, code);
        if (code == PAM_SUCCESS)
            puts("admitted");
        if (person == people && logins >= 100 && done % (logins / 10) == 0)
            print_state();
    }
    return NULL;
}

static void print_lines(char **names)
{
    char line[FI_CREDENTIAL_LINE_SIZE];

    for (; *names != NULL; names++) {
        derive_key(people, *names);
        if (fi_credential_format(&people->credential, line))
            puts(line);
    }
}

int main(int argc, char **argv)
{
    const int count = argc - 2;

    if (count > 0 && strcmp(argv[1], "lines") == 0) {
        print_lines(argv + 2);
        return 0;
    }
    if (count < 1 || count > THREADS_MAX || pthread_barrier_init(&start, NULL, count) != 0)
        errx(2, "usage: login_load LOGINS|lines USER...");
    logins = strtol(argv[1], NULL, 10);
    puts("ready");
    fflush(stdout);
    getchar();
    for (int i = 0; i < count; i++) {
        derive_key(&people[i], argv[2 + i]);
        share_counter(&people[i]);
        if (pthread_create(&people[i].thread, NULL, log_in_repeatedly, &people[i]) != 0)
            errx(1, "cannot start a thread");
    }
    for (int i = 0; i < count; i++)
        pthread_join(people[i].thread, NULL);
    return 0;
}
