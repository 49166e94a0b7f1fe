/* FaceIn's own lines, from keygen or export. */
#include "common/formats/credential_line.h"
#include "pam_facein/cli/import/import_format.h"
#include "pam_facein/cli/import/pasted.h"

/* Any version, so that a newer one is refused by name. */
static bool recognises(struct fi_span line)
{
    struct fi_span tag;
    uint64_t version = 0;

    return fi_span_word(&line, &tag) && fi_span_skip_caseless(&tag, "facein") &&
           fi_span_number(tag, UINT32_MAX, &version);
}

static bool read_line(struct fi_credential *credential, struct fi_span line, const char *origin,
                      struct fi_fault *fault)
{
    (void)origin;
    return pasted_parse(credential, line, fault);
}

const struct import_format import_facein = {.name = "a file of FaceIn lines",
                                            .complete = true,
                                            .recognises = recognises,
                                            .read_line = read_line};
