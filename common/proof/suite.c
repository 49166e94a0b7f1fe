#include "common/proof/suite.h"

static const struct fi_suite *const suites[] = {&fi_es256, &fi_eddsa};

const struct fi_suite *fi_suite_named(struct fi_span name)
{
    for (size_t i = 0; i < FI_COUNT(suites); i++) {
        if (fi_span_is_caseless(name, suites[i]->name))
            return suites[i];
    }
    return NULL;
}

const struct fi_suite *fi_suite_numbered(uint8_t id)
{
    for (size_t i = 0; i < FI_COUNT(suites); i++) {
        if (suites[i]->id == id)
            return suites[i];
    }
    return NULL;
}
