/* The worker's key: what it can do, what its errors mean, and the work that it is given. */
#ifndef FACEIN_PROVER_WORKER_DEVICE_H
#define FACEIN_PROVER_WORKER_DEVICE_H

#include "pam_facein/prover/worker/hid.h"

/* What getInfo says beyond what libfido2 keeps. Zero where it says nothing. */
struct traits {
    uint64_t list_count;
    uint64_t message_size;
    uint8_t shortest_pin;
    bool always_verifies;
    bool has_sensor;
    bool has_hmac_secret;
    bool stores;  /* discoverable credentials */
    bool is_full; /* of them, by its own account */
};

struct worker {
    const struct fi_request *request;
    struct link *link;
    fido_dev_t *device;
    struct traits traits;

    struct fi_answer answer;
    uint64_t candidates;        /* a bit for each credential that the key may sign with */
    struct fi_credential found; /* for FI_MINE, with the handle of a resident one filled in */
};

/* How the person at the key is verified, beyond a touch. */
struct holder {
    const char *pin; /* or NULL */
    bool by_key;     /* by fingerprint, or on its screen */
};

/* Returns libfido2's error. */
int worker_open(struct worker *worker);
/* Whether the key verifies its holder by itself, but not by fingerprint. */
bool worker_has_screen(const struct worker *worker);
/* FI_UNKNOWN if the key will not say. */
uint8_t worker_pin_tries(const struct worker *worker);

/* Sends the first step of giving a PIN, which holds nothing of the PIN, and does not wait. */
void worker_begin_key_agreement(const struct worker *worker);

/* Makes a request that needs a touch, and repeats it whenever the key itself tires of waiting. */
int worker_persist(const struct worker *worker, int (*request)(void *context), void *context);
/* FI_KEY_FAULT for an error that means nothing in particular. */
enum fi_reason worker_reason(int error);
/* The event for a libfido2 error. */
struct fi_event worker_failure(const struct worker *worker, int error);

/* probe.c: each sets the answer and candidates, and returns libfido2's error if the key failed. */
/* Asks the key, with no touch. */
int worker_probe(struct worker *worker);
/* Asks with the holder's help, for a key that cannot tell without. */
int worker_identify(struct worker *worker, const struct holder *holder);

/* sign.c */
struct fi_event worker_sign(struct worker *worker, const struct holder *holder);

/* recall.c */
struct recollection {
    size_t count;
    bool incomplete; /* the key may store others */
};

/* Sends FI_EVENT_STORED for each; with no holder, silently. Returns libfido2's error. */
int worker_recall(struct recollection *found, const struct worker *worker,
                  const struct holder *holder);
/* FIDO_OK if credential management answers. The PIN may be NULL. */
int worker_try_management(const struct worker *worker, const char *pin);

/* credential.c */
/* A credential of FaceIn's with this handle, and as yet no public key. */
FI_CHECKED bool worker_begin_credential(struct fi_credential *credential, struct fi_bytes id);
FI_CHECKED bool worker_read_credential(struct fi_credential *credential, const fido_cred_t *given);

/* create.c */
struct fi_event worker_create(const struct worker *worker, const struct holder *holder);

#endif
