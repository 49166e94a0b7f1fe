#include "pam_facein/cli/machine/sshd_keys.h"

#include <unistd.h>

#include "common/formats/ssh_key.h"
#include "pam_facein/cli/machine/program.h"
#include "pam_facein/cli/stack/buffer.h"
#include "pam_facein/cli/stack/stack.h"

/* Finds "TYPE BASE64", without the comment, on any line of a text. */
static bool find_key(struct fi_span text, struct fi_span *key, struct fi_binding *binding)
{
    struct fi_lines lines = fi_lines_over(text);
    struct fi_span line, type, blob;

    while (fi_lines_next(&lines, &line)) {
        if (fi_span_word(&line, &type) && fi_span_word(&line, &blob) &&
            fi_ssh_fingerprint_base64(binding, blob)) {
            *key = (struct fi_span){type.text, (size_t)(blob.text - type.text) + blob.length};
            return true;
        }
    }
    return false;
}

static void add_line(struct buffer *record, const char *kind, struct fi_span key, const char *path)
{
    buffer_add(record, fi_span_of(kind));
    buffer_add(record, key);
    buffer_add(record, fi_span_of(" "));
    buffer_add(record, fi_span_of(path));
    buffer_add(record, fi_span_of("\n"));
}

static struct fi_path public_path(const char *path)
{
    struct fi_path result = {""};

    fi_append(result.text, sizeof result.text, "%s.pub", path);
    return result;
}

/* Under HostKeyAgent, HostKey names a public key, or a private one that need not be there. */
static bool derive(struct fi_file *text, const char *path, bool has_agent, struct fi_fault *fault)
{
    const char *const command[] = {"ssh-keygen", "-y", "-P", "", "-f", path, NULL};
    const enum answer answer =
        access(path, F_OK) == 0 ? program_ask(command, text, fault) : ANSWER_NO;
    struct fi_fault ignored;

    if (answer != ANSWER_NO)
        return answer == ANSWER_YES;
    fi_file_free(text);
    if (has_agent && !stack_read_file(text, public_path(path).text, &ignored) &&
        !stack_read_file(text, path, &ignored))
        fi_file_free(text);
    return true;
}

static void note_if_stale(struct sshd_keys *keys, struct buffer *record, const char *path)
{
    struct fi_file file = {0};
    struct fi_fault ignored;
    struct fi_binding binding;
    struct fi_span key;

    if (stack_read_file(&file, path, &ignored) && find_key(fi_file_span(&file), &key, &binding) &&
        !fi_host_keys_hold(&keys->served, binding.fingerprint)) {
        fi_host_keys_parse(&keys->stale, key);
        add_line(record, FI_HOST_KEY_STALE " ", key, path);
    }
    fi_file_free(&file);
}

static bool read_keys(struct sshd_keys *keys, struct buffer *record, struct fi_span report,
                      struct fi_fault *fault)
{
    const struct fi_span agent = sshd_value(report, "HostKeyAgent");
    const bool has_agent = agent.length > 0 && !fi_span_is_caseless(agent, "none");
    struct fi_lines lines = fi_lines_over(report);
    struct fi_path paths[FI_HOST_KEYS_MAX];
    struct fi_span value, key;
    size_t count = 0;
    bool ok = true;

    while (ok && sshd_next_value(&lines, "HostKey", &value)) {
        struct fi_file text = {0};
        struct fi_binding binding;

        if (count == FI_HOST_KEYS_MAX || !fi_span_copy(value, paths[count].text, FI_PATH_SIZE))
            return fi_failf(fault, FI_BAD_INPUT, "sshd has over %d, or a path of %d bytes or more",
                            FI_HOST_KEYS_MAX, FI_PATH_SIZE);
        ok = derive(&text, paths[count].text, has_agent, fault);
        if (ok && find_key(fi_file_span(&text), &key, &binding)) {
            fi_host_keys_parse(&keys->served, key);
            add_line(record, FI_HOST_KEY_SERVED " ", key, paths[count++].text);
        }
        fi_file_free(&text);
    }
    for (size_t i = 0; ok && i < count; i++)
        note_if_stale(keys, record, public_path(paths[i].text).text);
    return ok && (count > 0 || fi_failf(fault, FI_BAD_INPUT, "no HostKey of sshd's can be read"));
}

bool sshd_keys_read(struct sshd_keys *keys, const struct sshd_settings *settings,
                    struct fi_fault *fault)
{
    struct fi_file report = {0};
    struct buffer record = {0};
    struct fi_fault no_memory;

    *keys = (struct sshd_keys){0};
    bool ok = sshd_report(&report, settings, NULL, fault) &&
              read_keys(keys, &record, fi_file_span(&report), fault);
    ok = buffer_finish(&record, &keys->record, ok ? fault : &no_memory) && ok;
    fi_file_free(&report);
    return ok || fi_fail_at(fault, "sshd's host keys are unknown");
}

static size_t count_accepted(const struct fi_host_keys *keys, const char *pattern)
{
    struct fi_host_keys accepted;
    struct fi_fault ignored;
    size_t count = 0;

    if (!fi_host_keys_load(&accepted, pattern, &ignored))
        return 0;
    for (size_t i = 0; i < keys->count; i++)
        count += fi_host_keys_hold(&accepted, keys->fingerprints[i]);
    return count;
}

bool sshd_keys_all_count(const struct sshd_keys *keys, const char *pattern)
{
    return count_accepted(&keys->served, pattern) == keys->served.count;
}

bool sshd_keys_stale_counts(const struct sshd_keys *keys, const char *pattern)
{
    return count_accepted(&keys->stale, pattern) > 0;
}
