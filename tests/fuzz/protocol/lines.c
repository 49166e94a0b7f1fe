/* Challenges and proofs: each has one spelling, and what a challenge shows is harmless. */
#include "common/channel/prompts.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/unit/support/forge.h"

#define ENCODED_MAX 375

static void check_challenge(struct fi_span line)
{
    struct fi_challenge challenge;
    struct fi_message message;
    char again[FI_LINE_SIZE];

    if (!explained(fi_challenge_parse(&challenge, line, &fault)))
        return;
    REQUIRE(fi_challenge_format(&challenge, again) && spans_equal(line, fi_span_of(again)));
    REQUIRE(fi_message_build(&message, &challenge, &(struct fi_binding){.present = true}));
    REQUIRE(is_harmless(fi_approval_of(&challenge).text));
}

static void check_proof(struct fi_span line)
{
    struct fi_proof proof;
    char again[FI_LINE_SIZE];

    if (!explained(fi_proof_parse(&proof, line, &fault)))
        return;
    REQUIRE(fi_proof_format(&proof, again) && spans_equal(line, fi_span_of(again)));
    const struct forge forge = forge_new(suites[proof.key_id.bytes[0] % SUITES]);
    REQUIRE(!fi_proof_holds(&proof, &forge.signer.credential, &forge.challenge));
}

PARSER('l', line)
{
    check_challenge(input);
    check_proof(input);
}

PARSER('c', challenge_bytes)
{
    if (input.length <= ENCODED_MAX)
        check_challenge(
            fi_span_of(line_of(FI_CHALLENGE_MARKER, as_bytes(input).data, input.length).text));
}

PARSER('p', proof_bytes)
{
    if (input.length <= ENCODED_MAX)
        check_proof(fi_span_of(line_of(FI_PROOF_MARKER, as_bytes(input).data, input.length).text));
}
