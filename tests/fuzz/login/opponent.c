#include "tests/fuzz/login/opponent.h"

#include <sodium.h>
#include <sys/socket.h>

#include "common/system/trusted_file.h"
#include "common/verifier/verifier.h"
#include "tests/unit/support/files.h"
#include "tests/unit/support/forge.h"

#define HOST_KEY "\0\0\0\x0bssh-ed25519\0\0\0\x03key"
#define HOST_KEY_LINE "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAA2tleQ==\n"

struct opponent opponent;

static struct signer keys[KEYS];
static struct fi_challenge challenge;
static struct line latest;
static bool latest_counts;
static int prover_end = -1;

static void enrol(const char *path, enum key first, enum key last)
{
    char text[KEYS * FI_CREDENTIAL_LINE_SIZE] = "";
    char line[FI_CREDENTIAL_LINE_SIZE];

    for (enum key key = first; key <= last; key++)
        REQUIRE(fi_credential_format(&keys[key].credential, line) &&
                fi_append(text, sizeof text, "%s\n", line));
    put(path, text);
}

void opponent_prepare(void)
{
    for (enum key key = 0; key < KEYS; key++)
        keys[key] = signer_new(key == KEY_ED25519 ? &fi_eddsa : &fi_es256);
    keys[KEY_ALWAYS_VERIFIES].credential.always_verify = true;
    keys[KEY_EXPIRED].credential.expires = 20200101;
    REQUIRE(fi_credential_set_rp_id(&keys[KEY_OPENSSH].credential, SPAN("ssh:"), &fault));
    files_reset();
    enrol(FI_REGISTRY_DIRECTORY "/alice", KEY_P256, KEY_EXPIRED);
    enrol(FI_REGISTRY_DIRECTORY "/bob", KEY_OF_BOB, KEY_OF_BOB);
    put(REVOKED_FILE, fi_key_id_text(&keys[KEY_REVOKED].credential.id).text);
    put(SCRATCH "/host.pub", HOST_KEY_LINE);
}

void opponent_forget_counters(void)
{
    for (enum key key = 0; key < KEYS; key++)
        unlink(fi_path_in(FI_STATE_DIRECTORY, fi_key_id_text(&keys[key].credential.id).text).text);
}

/* The rules of facein-protocol(7), stated again without the verifier's code. */
static bool counts(enum key key, uint8_t flags, enum binding binding)
{
    const enum fi_route route = challenge.route;
    const bool bound = route == FI_ROUTE_AGENT || route == FI_ROUTE_SSH;
    const bool owned = strcmp(opponent.user, "alice") == 0
                           ? key <= KEY_OPENSSH
                           : strcmp(opponent.user, "bob") == 0 && key == KEY_OF_BOB;
    const bool suits =
        route == FI_ROUTE_LOCAL || (route == FI_ROUTE_SSH_AGENT) == (key == KEY_OPENSSH);
    const uint8_t needed =
        opponent.touch_is_enough && key != KEY_ALWAYS_VERIFIES ? TOUCHED : VERIFIED;

    return owned && suits && (flags & needed) == needed &&
           binding == (bound ? BOUND_TO_THIS_HOST : BOUND_TO_NOTHING);
}

static void play_before_signing(struct forge *forge, enum trick trick)
{
    if (trick == TRICK_OTHER_NONCE)
        forge->challenge.nonce[0] ^= 1;
    if (trick == TRICK_OTHER_USER)
        forge->challenge.user[0] ^= 1;
    if (trick == TRICK_OTHER_ROUTE)
        forge->challenge.route = challenge.route == FI_ROUTE_PASTE ? FI_ROUTE_SSH : FI_ROUTE_PASTE;
    if (trick == TRICK_ENROLMENT)
        forge->challenge.purpose = FI_PURPOSE_ENROLMENT;
    if (trick == TRICK_STRANGER_SIGNS) {
        forge->signer = keys[KEY_OF_STRANGER];
        forge->signer.credential.id = forge->proof.key_id;
    }
    if (trick == TRICK_FLAGS_RAISED)
        forge->proof.flags = 0;
    if (trick == TRICK_REBOUND)
        forge->proof.binding = (struct fi_binding){true, {1}};
}

static void make_proof(void)
{
    const enum key key = fi_read_u8(&opponent.script) % KEYS;
    const uint8_t flags = fi_read_u8(&opponent.script);
    const uint8_t counter = fi_read_u8(&opponent.script);
    const enum binding binding = fi_read_u8(&opponent.script) % BINDINGS;
    const enum trick trick = fi_read_u8(&opponent.script) % TRICKS;
    struct fi_binding claimed = {.present = binding != BOUND_TO_NOTHING};

    if (binding == BOUND_TO_THIS_HOST)
        crypto_hash_sha256(claimed.fingerprint, (const uint8_t *)HOST_KEY, sizeof HOST_KEY - 1);
    struct forge forge = {.signer = keys[key],
                          .challenge = challenge,
                          .proof = {.key_id = keys[key].credential.id,
                                    .binding = claimed,
                                    .flags = flags,
                                    .counter = counter}};
    play_before_signing(&forge, trick);
    forge_prove(&forge);
    forge.proof.flags = flags;
    forge.proof.binding = claimed;
    latest = forge_line(&forge);
    latest_counts = trick == TRICK_NONE && counts(key, flags, binding);
}

static struct line edited(const struct line *line)
{
    uint8_t bytes[FI_LINE_SIZE];
    const size_t length = bytes_of_line(bytes, line->text);
    const size_t bit = fi_read_u16(&opponent.script) % (8 * length);

    bytes[bit / 8] ^= (uint8_t)(1U << bit % 8);
    return line_of(FI_PROOF_MARKER, bytes, length);
}

static struct line answer(enum move move)
{
    struct line line = {""};

    opponent.used_the_key = false;
    if (move == MOVE_TEXT || move == MOVE_PACKET) {
        const struct fi_bytes text = fi_read_field(&opponent.script, FI_PREFIX_8);
        memcpy(line.text, text.data, text.length);
        return line;
    }
    if (move != MOVE_REPLAY && challenge.user[0] != '\0')
        make_proof();
    if (move == MOVE_EDITED && latest.text[0] != '\0')
        return edited(&latest);
    opponent.used_the_key = latest_counts;
    return latest;
}

static bool script_is_over(void)
{
    return opponent.script.left == 0 || opponent.script.failed;
}

char *opponent_reply(void)
{
    return script_is_over() ? NULL : strdup(answer(fi_read_u8(&opponent.script) % MOVES).text);
}

bool __real_fi_verifier_begin(struct fi_verifier *verifier, struct fi_fault *cause);
bool __wrap_fi_verifier_begin(struct fi_verifier *verifier, struct fi_fault *cause)
{
    const bool begun = __real_fi_verifier_begin(verifier, cause);

    challenge = verifier->challenge;
    latest_counts = opponent.used_the_key = false;
    return begun;
}

bool __wrap_fi_child_spawn(struct fi_child *child, const char *path, struct fi_fault *cause)
{
    int ends[2];

    /* The opponent plays only the prover, since the password's helper admits nobody. */
    if (strcmp(path, FI_PROVER_PATH) != 0)
        return fi_fail(cause, FI_SYSTEM_ERROR);
    REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
    *child = (struct fi_child){.channel = ends[0]};
    prover_end = ends[1];
    return true;
}

void __wrap_fi_child_end(struct fi_child *child, int grace_milliseconds)
{
    (void)grace_milliseconds;
    if (child->channel < 0)
        return;
    close(child->channel);
    close(prover_end);
    child->channel = prover_end = -1;
}

/* The prover makes its move when the module begins to wait for one. */
enum fi_receipt __real_fi_event_receive(int channel, struct fi_event *event, int wait);
enum fi_receipt __wrap_fi_event_receive(int channel, struct fi_event *event, int wait)
{
    struct fi_event proof = fi_event_of(FI_EVENT_PROOF);

    if (script_is_over())
        return FI_RECEIVED_END;
    const enum move move = fi_read_u8(&opponent.script) % MOVES;
    if (move == MOVE_PACKET) {
        opponent.used_the_key = false;
        REQUIRE(fi_packet_send(prover_end, fi_read_field(&opponent.script, FI_PREFIX_8)));
    } else {
        fi_append(proof.text, sizeof proof.text, "%s", answer(move).text);
        REQUIRE(fi_event_send(prover_end, &proof));
    }
    return __real_fi_event_receive(channel, event, wait);
}
