/* The steps of struct token_format that have git ask FaceIn, and stop saving tokens in clear. */
#ifndef FACEIN_CLI_TOKENS_GIT_CONNECT_H
#define FACEIN_CLI_TOKENS_GIT_CONNECT_H

#include "pam_facein/cli/tokens/formats.h"

token_step git_examine, git_connect, git_tidy;

#endif
