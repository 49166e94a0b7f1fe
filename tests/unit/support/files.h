/* Files in the throw-away root. */
#ifndef FACEIN_TESTS_FILES_H
#define FACEIN_TESTS_FILES_H

#include <sys/stat.h>
#include <unistd.h>

#include "common/base/paths.h"
#include "common/formats/credential_line.h"
#include "tests/unit/support/unit.h"

#define SCRATCH "/srv/unit"
#define REVOKED_FILE FI_ETC_DIRECTORY "/" FI_REVOKED_NAME

/* Empties SCRATCH and FaceIn's own paths. Call it first: it stops a test outside such a root. */
void files_reset(void);
/* Writes a file of mode 0644. */
void put_span(const char *path, struct fi_span text);
void put(const char *path, const char *text);
/* A file's text, in a buffer that the next call reuses. */
const char *content_of(const char *path);
struct stat status_of(const char *path);
bool exists(const char *path);

/* Ways for a name to stop being root's alone, numbered from 0 to SPOILINGS - 1. */
#define SPOILINGS 7
void spoil(const char *path, int way);

/* The same lines as people save them, numbered from 0 to SAVINGS - 1, in a reused buffer. */
#define SAVINGS 8
const char *saved_as(const char *text, int way);

/* Collects the messages, one a line, in damage_reports. */
struct fi_damage damage_recorder(void);
extern char damage_reports[8192];

#endif
