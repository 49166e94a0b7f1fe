#include "pam_facein/cli/stack/stack.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "pam_facein/cli/stack/edits.h"
#include "pam_facein/cli/stack/marks.h"
#include "pam_facein/cli/stack/rule.h"
#include "pam_facein/cli/stack/simulator.h"

#define NESTING_MAX 12
#define FALLBACK_SERVICE "other"

/* In libpam's order. The last is openSUSE's. */
static const char *const directories[] = {STACK_DIRECTORY, "/usr/lib/pam.d", "/usr/etc/pam.d"};

/* A file that is being read. */
struct frame {
    struct fi_file content;
    struct entries entries;
    size_t file;
    unsigned int depth;
    bool every_type; /* it is the service's own, or came through "@include" alone */
};

struct loader {
    struct stack *stack;
    const struct edits *planned;
    bool original;
    const char *stand_in; /* for the service's own file, if that is absent */
    struct frame frames[NESTING_MAX];
    size_t open;
    unsigned int entry_types;
};

bool stack_locate(struct fi_path *path, const char *name)
{
    *path = fi_path_in(name[0] == '/' ? "/" : STACK_DIRECTORY, name + (name[0] == '/' ? 1 : 0));
    for (size_t d = 1; name[0] != '/' && d < FI_COUNT(directories) && access(path->text, F_OK) != 0;
         d++)
        *path = fi_path_in(directories[d], name);
    return access(path->text, F_OK) == 0;
}

bool stack_is_shut(const char *name)
{
    struct stack other = {0};
    struct fi_path path;
    struct fi_fault ignored;
    const bool shut = !stack_locate(&path, name) &&
                      stack_load(&other, FALLBACK_SERVICE, &ignored) &&
                      stack_find(&other, RULE_PASSWORD) == NULL &&
                      !simulator_can_admit(&other, WITH_PASSWORD_AND_U2F);

    stack_free(&other);
    return shut;
}

struct fi_path stack_stand_in(const char *name)
{
    const char *const borrowed = stack_is_shut(name) ? "login" : FALLBACK_SERVICE;
    struct fi_path vendor;
    struct fi_path line = {""};

    fi_append(line.text, sizeof line.text, "@include %s\n",
              stack_locate(&vendor, name) ? vendor.text : borrowed);
    return line;
}

bool stack_read_file(struct fi_file *file, const char *path, struct fi_fault *fault)
{
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

    if (fd < 0)
        return fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot open %s", fi_shown(path).text);
    const bool ok = fi_file_read(file, fd, path, STACK_FILE_MAX, fault);
    close(fd);
    return ok;
}

static const struct fi_file *planned_text(const struct loader *loader, const char *name)
{
    const struct edit *const edit =
        edits_find(loader->planned, fi_path_in(STACK_DIRECTORY, name).text);
    return edit != NULL && edit->after.text != NULL ? &edit->after : NULL;
}

static bool fetch(const struct loader *loader, const char *name, struct fi_path *path,
                  struct fi_file *content, struct fi_fault *fault)
{
    const struct fi_file *const planned = planned_text(loader, name);
    struct buffer copy = {0};
    struct fi_file saved = {0};
    struct marks marks;

    *path = fi_path_in(STACK_DIRECTORY, name);
    if (planned != NULL || (loader->stand_in != NULL && loader->stack->file_count == 0)) {
        buffer_add(&copy, planned != NULL ? fi_file_span(planned) : fi_span_of(loader->stand_in));
        return buffer_finish(&copy, content, fault);
    }
    if (!stack_locate(path, name))
        return fi_failf(fault, FI_FILE_UNREADABLE, "there is no PAM file \"%s\"; restore it",
                        fi_shown(name).text);
    if (!loader->original)
        return stack_read_file(content, path->text, fault);
    const bool ok = stack_read_file(&saved, path->text, fault) &&
                    marks_strip(content, &marks, fi_file_span(&saved), path->text, fault);
    fi_file_free(&saved);
    return ok;
}

static bool enter(struct loader *loader, const char *name, unsigned int depth, bool every_type,
                  struct fi_fault *fault)
{
    struct stack *const stack = loader->stack;

    if (loader->open == NESTING_MAX || stack->file_count == STACK_FILES_MAX)
        return fi_failf(fault, FI_BAD_INPUT,
                        "includes go over %d deep or read over %d files; look for a loop",
                        NESTING_MAX, STACK_FILES_MAX);
    struct frame *const frame = &loader->frames[loader->open];
    *frame = (struct frame){.file = stack->file_count, .depth = depth, .every_type = every_type};
    if (!fetch(loader, name, &stack->files[frame->file], &frame->content, fault))
        return false;
    frame->entries.rest = fi_file_span(&frame->content);
    stack->file_count++;
    loader->open++;
    return true;
}

static bool take_entry(struct loader *loader, const struct frame *frame, struct fi_fault *fault)
{
    struct stack *const stack = loader->stack;
    struct parsed_entry parsed;

    if (!entry_parse(&parsed, &frame->entries, fault))
        return false;
    if (parsed.type != TYPE_AUTH && parsed.type != TYPE_EVERY) {
        if (frame->every_type)
            loader->entry_types |= 1U << parsed.type;
        return true;
    }
    if (parsed.includes)
        return enter(loader, parsed.rule.module, frame->depth,
                     frame->every_type && parsed.type == TYPE_EVERY, fault);
    if (stack->count == STACK_RULES_MAX)
        return fi_failf(fault, FI_BAD_INPUT, "the stack has over %d auth rules; shorten it",
                        STACK_RULES_MAX);
    parsed.rule.depth = frame->depth;
    parsed.rule.file = frame->file;
    parsed.rule.entry = loader->frames[0].entries.line;
    stack->rules[stack->count++] = parsed.rule;
    return parsed.rule.kind != RULE_SUBSTACK ||
           enter(loader, parsed.rule.module, frame->depth + 1, false, fault);
}

static void close_entry(struct loader *loader)
{
    for (size_t i = 0; i < loader->stack->count; i++) {
        if (loader->stack->rules[i].entry == loader->frames[0].entries.line)
            loader->stack->rules[i].entry_types = loader->entry_types;
    }
    loader->entry_types = 0;
}

static bool read_rules(struct loader *loader, const char *name, struct fi_fault *fault)
{
    bool ok = enter(loader, name, 0, true, fault);

    while (loader->open > 0) {
        struct frame *const frame = &loader->frames[loader->open - 1];

        if (loader->open == 1)
            close_entry(loader);
        if (ok && entries_next(&frame->entries)) {
            ok = take_entry(loader, frame, fault) ||
                 fi_fail_at(fault, "%s:%zu", fi_shown(loader->stack->files[frame->file].text).text,
                            frame->entries.line);
        } else {
            fi_file_free(&frame->content);
            loader->open--;
        }
    }
    return ok;
}

static bool load(struct loader *loader, const char *service, struct fi_fault *fault)
{
    struct stack *const stack = loader->stack;
    struct fi_path path;

    *stack = (struct stack){.rules = calloc(STACK_RULES_MAX, sizeof *stack->rules),
                            .files = calloc(STACK_FILES_MAX, sizeof *stack->files)};
    if (stack->rules == NULL || stack->files == NULL)
        return fi_fail(fault, FI_NO_MEMORY);
    fi_append(stack->service, sizeof stack->service, "%s", service);
    if ((loader->original || planned_text(loader, service) != NULL ||
         stack_locate(&path, service)) &&
        !read_rules(loader, service, fault))
        return false;
    if (!loader->original && stack->count == 0 && stack_locate(&path, FALLBACK_SERVICE) &&
        !read_rules(loader, FALLBACK_SERVICE, fault))
        return false;
    simulator_mark_reached(stack);
    return true;
}

bool stack_load(struct stack *stack, const char *service, struct fi_fault *fault)
{
    return stack_load_planned(stack, service, NULL, fault);
}

bool stack_load_planned(struct stack *stack, const char *service, const struct edits *planned,
                        struct fi_fault *fault)
{
    return load(&(struct loader){.stack = stack, .planned = planned}, service, fault);
}

bool stack_load_original(struct stack *stack, const char *service, struct fi_fault *fault)
{
    const bool absent = access(fi_path_in(STACK_DIRECTORY, service).text, F_OK) != 0;
    const struct fi_path line = stack_stand_in(service);
    struct loader loader = {
        .stack = stack, .original = true, .stand_in = absent ? line.text : NULL};

    return load(&loader, service, fault);
}

void stack_free(struct stack *stack)
{
    free(stack->rules);
    free(stack->files);
    *stack = (struct stack){0};
}

const struct stack_rule *stack_find(const struct stack *stack, enum rule_kind kind)
{
    for (size_t i = 0; i < stack->count; i++) {
        if (stack->rules[i].kind == kind && stack->rules[i].reached)
            return &stack->rules[i];
    }
    return NULL;
}

bool stack_needs_password_and_u2f(const struct stack *stack)
{
    return simulator_admits_beyond(stack, WITH_PASSWORD_AND_U2F, stack, WITH_PASSWORD) &&
           simulator_admits_beyond(stack, WITH_PASSWORD_AND_U2F, stack, WITH_U2F);
}

bool stack_reads(const struct stack *stack, const char *path)
{
    for (size_t i = 0; i < stack->file_count; i++) {
        if (strcmp(stack->files[i].text, path) == 0)
            return true;
    }
    return false;
}

bool stack_blame(const struct stack *stack, const struct stack_rule *rule, struct fi_fault *fault)
{
    return fi_fail_at(fault, "%s:%zu", fi_shown(stack->files[rule->file].text).text, rule->line);
}

/* Editors and package managers leave copies under names with these in them. */
static int is_service_file(const struct dirent *entry)
{
    return entry->d_type != DT_DIR && strpbrk(entry->d_name, ".~#") == NULL;
}

bool stack_each_name(bool (*visit)(void *context, const char *name, struct fi_fault *fault),
                     void *context, struct fi_fault *fault)
{
    bool ok = true;

    for (size_t d = 0; ok && d < FI_COUNT(directories); d++) {
        struct dirent **entries = NULL;
        const int count = scandir(directories[d], &entries, is_service_file, alphasort);

        if (count < 0 && errno != ENOENT)
            return fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot list %s", directories[d]);
        for (int i = 0; i < count; i++) {
            const char *const name = entries[i]->d_name;
            struct fi_path found;

            if (d == 0 || (stack_locate(&found, name) &&
                           strcmp(found.text, fi_path_in(directories[d], name).text) == 0))
                ok = ok && visit(context, name, fault);
            free(entries[i]);
        }
        free(entries);
    }
    return ok;
}
