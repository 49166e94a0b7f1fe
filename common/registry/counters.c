#include "common/registry/counters.h"

#include <errno.h>
#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/system/atomic_file.h"
#include "common/system/limits.h"

#define TAG "facein-usage1"
#define FILE_MAX 1024
#define LINE_SIZE 80
#define LOCK_WAIT_MS 2000

static bool read_number(struct fi_span *line, const char *prefix, uint64_t max, uint64_t *out)
{
    struct fi_span word;
    return fi_span_word(line, &word) && fi_span_skip_caseless(&word, prefix) &&
           fi_span_number(word, max, out);
}

bool fi_counter_parse(struct fi_counter_file *stored, struct fi_span text)
{
    struct fi_lines lines = fi_lines_over(text);
    struct fi_span line, word;
    uint64_t counter, last_use;

    *stored = (struct fi_counter_file){0};
    if (!fi_lines_next(&lines, &line) || !fi_span_word(&line, &word) ||
        !fi_span_is_caseless(word, TAG) || !read_number(&line, "counter=", UINT32_MAX, &counter) ||
        !read_number(&line, "last-use=", INT64_MAX, &last_use))
        return false;
    *stored = (struct fi_counter_file){(uint32_t)counter, (int64_t)last_use};
    return true;
}

/* The link stands in for the file where the caller's 'ulimit -f' cannot be lifted. */
struct link_name {
    char text[sizeof(struct fi_key_id_text) + sizeof ".link"];
};

static struct link_name link_name(const struct fi_key_id *id)
{
    struct link_name name = {""};

    fi_append(name.text, sizeof name.text, "%s.link", fi_key_id_text(id).text);
    return name;
}

static bool take_later_from_link(struct fi_counter_file *stored, const struct fi_directory *state,
                                 const struct fi_key_id *id, struct fi_fault *fault)
{
    const struct link_name name = link_name(id);
    struct fi_counter_file linked;
    char line[LINE_SIZE];

    if (state->fd < 0)
        return true;
    const ssize_t length = readlinkat(state->fd, name.text, line, sizeof line);
    if (length < 0 && errno != ENOENT && errno != EINVAL)
        return fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot read %s",
                             fi_shown(fi_path_in(state->path, name.text).text).text);
    if (length > 0 && fi_counter_parse(&linked, (struct fi_span){line, (size_t)length}) &&
        linked.counter >= stored->counter)
        *stored = linked;
    return true;
}

bool fi_counter_read(struct fi_counter_file *stored, const struct fi_directory *state,
                     const struct fi_key_id *id, struct fi_fault *fault)
{
    const struct fi_key_id_text name = fi_key_id_text(id);
    struct fi_file file;

    *stored = (struct fi_counter_file){0};
    const bool ok = fi_trusted_read_in(&file, state, name.text, FILE_MAX, fault) &&
                    (file.text == NULL || fi_counter_parse(stored, fi_file_span(&file)) ||
                     fi_failf(fault, FI_FILE_DAMAGED, "%s is damaged; the next login replaces it",
                              fi_shown(fi_path_in(state->path, name.text).text).text));
    fi_file_free(&file);
    return take_later_from_link(stored, state, id, fault) && ok;
}

static bool store(const struct fi_directory *state, const struct fi_key_id *id, const char *line,
                  struct fi_fault *fault)
{
    const struct fi_span text = fi_span_of(line);
    struct fi_saved_limit limit;

    if (!fi_limit_raise(&limit, RLIMIT_FSIZE, LINE_SIZE))
        return fi_atomic_link(state, link_name(id).text, line, fault);
    const bool ok = fi_atomic_write(state, fi_key_id_text(id).text, 0644, &text, 1, fault);
    fi_limit_restore(&limit);
    if (ok)
        unlinkat(state->fd, link_name(id).text, 0);
    return ok;
}

bool fi_counter_record(const char *state_directory, const struct fi_key_id *id, uint32_t counter,
                       struct fi_fault *fault)
{
    struct fi_locked_directory locked;
    struct fi_counter_file stored;
    char line[LINE_SIZE] = "";

    /* A passing read error must not lower the counter; only damage is written over. */
    bool ok = fi_directory_lock(&locked, state_directory, LOCK_WAIT_MS, fault) &&
              (fi_counter_read(&stored, &locked.directory, id, fault) ||
               fault->reason == FI_FILE_DAMAGED);
    if (ok) {
        const time_t now = time(NULL);
        fi_append(line, sizeof line, TAG " counter=%" PRIu32 " last-use=%" PRId64 "\n",
                  counter > stored.counter ? counter : stored.counter,
                  (int64_t)(now > 0 ? now : 0));
        ok = store(&locked.directory, id, line, fault);
    }
    fi_directory_unlock(&locked);
    return ok;
}
