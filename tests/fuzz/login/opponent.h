/* The fuzzer as whoever answers a challenge: the prover, an agent behind it, or a prompt's reader.
 */
#ifndef FACEIN_FUZZ_OPPONENT_H
#define FACEIN_FUZZ_OPPONENT_H

#include "common/channel/event.h"
#include "tests/fuzz/support/fuzz.h"

/* Alice has the first six, and nobody has the last. */
enum key {
    KEY_P256,
    KEY_ED25519,
    KEY_ALWAYS_VERIFIES,
    KEY_OPENSSH,
    KEY_REVOKED,
    KEY_EXPIRED,
    KEY_OF_BOB,
    KEY_OF_STRANGER,
    KEYS
};

/* An answer is a move's number and then the bytes that the move takes. */
enum move {
    MOVE_TEXT,   /* a length, and that much text */
    MOVE_PROOF,  /* a key, flags, a counter, a binding and a trick */
    MOVE_EDITED, /* the same, then a bit of the proof to flip */
    MOVE_REPLAY, /* the latest proof again */
    MOVE_PACKET, /* a length, and that many bytes in place of an event */
    MOVES
};

enum binding {
    BOUND_TO_NOTHING,
    BOUND_TO_THIS_HOST,
    BOUND_TO_ANOTHER_HOST,
    BINDINGS
};

enum trick {
    TRICK_NONE,
    TRICK_OTHER_NONCE,
    TRICK_OTHER_USER,
    TRICK_OTHER_ROUTE,
    TRICK_ENROLMENT,
    TRICK_STRANGER_SIGNS,
    TRICK_FLAGS_RAISED, /* signed with no touch */
    TRICK_REBOUND,      /* signed for another host */
    TRICKS
};

struct opponent {
    struct fi_reader script;
    const char *user;
    bool touch_is_enough;
    /* Whether the latest answer is one that the user's key gave, with all that the login needs. */
    bool used_the_key;
};

extern struct opponent opponent;

/* Writes the registry, the revoked list and the host's key. */
void opponent_prepare(void);
/* Empties the state directory of what a success stored. */
void opponent_forget_counters(void);
/* The next answer at a prompt, which the caller frees; NULL once the script is over. */
char *opponent_reply(void);

#endif
