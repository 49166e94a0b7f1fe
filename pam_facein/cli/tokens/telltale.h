/* Guessing which text holds a token. Nothing that decides what is sealed or given rests on it. */
#ifndef FACEIN_CLI_TOKENS_TELLTALE_H
#define FACEIN_CLI_TOKENS_TELLTALE_H

#include "common/base/text.h"

/* A value under a name such as API_KEY, a URL with a password, or a token of a well-known shape. */
bool telltale_named(struct fi_span line);
/* That, with any value, or a word that looks random: for comments, where a false alarm is cheap. */
bool telltale_any(struct fi_span line);
/* The same for a line of git's store, and of .netrc. */
bool telltale_git_store(struct fi_span line);
bool telltale_netrc(struct fi_span line);

/* The number of the first line, comments included, that passes the test; or 0. */
size_t telltale_first(struct fi_span text, bool (*test)(struct fi_span line));

/* Whether a file is a private key that needs neither a passphrase nor a security key. */
bool telltale_bare_key(struct fi_span text);

#endif
