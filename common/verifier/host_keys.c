#include "common/verifier/host_keys.h"

#include <glob.h>
#include <string.h>

#include "common/base/escape.h"
#include "common/formats/ssh_key.h"
#include "common/system/trusted_file.h"

#define FILE_MAX ((size_t)64 * 1024)

void fi_host_keys_parse(struct fi_host_keys *keys, struct fi_span text)
{
    struct fi_lines lines = fi_lines_over(text);
    struct fi_span line, type, blob;
    struct fi_binding binding;

    while (keys->count < FI_HOST_KEYS_MAX && fi_lines_next(&lines, &line)) {
        if (fi_span_word(&line, &type) && fi_span_word(&line, &blob) &&
            fi_ssh_fingerprint_base64(&binding, blob))
            memcpy(keys->fingerprints[keys->count++], binding.fingerprint, FI_BINDING_SIZE);
    }
}

bool fi_host_keys_load(struct fi_host_keys *keys, const char *pattern, struct fi_fault *fault)
{
    glob_t matches = {0};

    keys->count = 0;
    fi_failf(fault, FI_FILE_UNREADABLE, "no SSH host key is in %s; set host_keys= to sshd's",
             fi_shown(pattern).text);
    const int result = glob(pattern, 0, NULL, &matches);
    if (result == GLOB_NOSPACE)
        fi_fail(fault, FI_NO_MEMORY);
    for (size_t i = 0; result == 0 && i < matches.gl_pathc; i++) {
        struct fi_file file;
        if (fi_trusted_read(&file, matches.gl_pathv[i], FILE_MAX, fault))
            fi_host_keys_parse(keys, fi_file_span(&file));
        fi_file_free(&file);
    }
    globfree(&matches);
    return keys->count > 0;
}
