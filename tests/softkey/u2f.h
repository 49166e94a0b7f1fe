/* The U2F (CTAP1) authenticator. */
#ifndef SOFTKEY_U2F_H
#define SOFTKEY_U2F_H

#include "buffer.h"

void u2f_handle(const struct buffer *request, struct buffer *reply);
/* As ctap2_fault_stage. */
unsigned u2f_fault_stage(const struct buffer *request);

#endif
