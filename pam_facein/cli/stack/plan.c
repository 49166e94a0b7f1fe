#include "pam_facein/cli/stack/plan.h"

#include <string.h>
#include <unistd.h>

#include "common/registry/keyring_edit.h"
#include "pam_facein/cli/stack/outcome.h"
#include "pam_facein/cli/stack/rewrite.h"
#include "pam_facein/cli/stack/rule.h"
#include "pam_facein/cli/stack/simulator.h"

#define STACK_MODE 0644
#define RESUME_WAIT "wait=3" /* for a key that USB has yet to find again */

struct short_text {
    char text[96];
};

static struct short_text substack_name(const char *name)
{
    struct short_text result = {""};

    fi_append(result.text, sizeof result.text, MARK_SUBSTACK "%s", name);
    return result;
}

struct readers {
    const struct fi_service *service;
    const char *path;
    struct fi_path first; /* "" while there is none */
};

static bool note_reader(void *context, const char *name, struct fi_fault *fault)
{
    struct readers *const readers = context;
    struct stack stack = {0};

    for (const char *const *own = readers->service->stacks; *own != NULL; own++) {
        if (strcmp(name, *own) == 0)
            return true;
    }
    /* Of a stack that cannot be analysed, what was read so far still tells. */
    const bool loaded = stack_load_original(&stack, name, fault);
    if (readers->first.text[0] == '\0' && stack_reads(&stack, readers->path))
        fi_append(readers->first.text, sizeof readers->first.text, "%s", name);
    stack_free(&stack);
    return loaded || fault->reason != FI_NO_MEMORY;
}

bool plan_find_reader(struct fi_path *reader, const struct fi_service *service, const char *name,
                      struct fi_fault *fault)
{
    struct fi_path path;
    struct readers readers = {service, path.text, {""}};
    const bool ok = !stack_locate(&path, name) || stack_each_name(note_reader, &readers, fault);

    *reader = readers.first;
    return ok;
}

static bool choose_guard(struct short_text *guard, const struct fi_service *service,
                         const char *name, struct fi_fault *fault)
{
    /* A screen locker that is installed tomorrow will include login. */
    struct fi_path reader = {"a locker"};

    *guard = (struct short_text){""};
    if (strcmp(name, "login") != 0 && !plan_find_reader(&reader, service, name, fault))
        return false;
    for (size_t i = 0; reader.text[0] != '\0' && service->stacks[i] != NULL; i++)
        fi_append(guard->text, sizeof guard->text, "%s%s", i > 0 ? ":" : "", service->stacks[i]);
    return true;
}

static void add_argument(struct stack_plan *plan, struct fi_span word)
{
    fi_append(plan->arguments, sizeof plan->arguments, "%s%.*s",
              plan->arguments[0] != '\0' ? " " : "", (int)word.length, word.text);
}

bool plan_is_blind(const struct stack_plan *plan)
{
    const struct fi_service *const service = plan->service;

    if (plan->mode.shown || plan->mode.blind)
        return plan->mode.blind;
    return service->prompts == FI_PROMPTS_BLIND ||
           (service->prompts == FI_PROMPTS_UNKNOWN && !service->shows_prompts &&
            (service->kind == FI_SERVICE_LOCKER || service->kind == FI_SERVICE_GREETER));
}

/* The one argument that tells the module how to get a PIN out of the program, or "". */
static const char *way_of_asking(const struct stack_plan *plan)
{
    if (plan->mode.empty_enter)
        return "start=empty";
    if (plan->mode.shown || (plan->service->shows_prompts && !plan->mode.blind))
        return "prompts=shown";
    if (!plan_is_blind(plan))
        return "";
    if (plan->service->starts_early)
        return "start=ask";
    return plan->service->prompts == FI_PROMPTS_BLIND ? "pin=ask" : "prompts=blind";
}

static bool follows_from_mode(const struct stack_plan *plan, struct fi_span word)
{
    const bool told = plan->mode.shown || plan->mode.blind;

    return fi_span_is_caseless(word, "verify=touch") || fi_span_is_caseless(word, "start=empty") ||
           fi_span_is_caseless(word, way_of_asking(plan)) ||
           (plan->mode.touch && fi_span_is_caseless(word, "verify=required")) ||
           (plan->service->starts_early && fi_span_is_caseless(word, "start=ask")) ||
           (plan->service->prompts == FI_PROMPTS_BLIND && fi_span_is_caseless(word, "pin=ask")) ||
           (plan->routes != NULL && fi_span_skip_caseless(&word, "routes=")) ||
           ((told || plan_is_blind(plan)) && fi_span_skip_caseless(&word, "prompts="));
}

/* This argument is never kept, but judged anew each time; see add_keyring(). */
static bool is_keyring(struct fi_span word)
{
    struct fi_span name;

    fi_span_split(&word, '=', &name);
    return fi_span_is_caseless(name, "keyring");
}

/* Arguments that somebody added to our present line, such as timeout=, are kept. */
static void choose_arguments(struct stack_plan *plan, const struct stack_rule *line)
{
    struct fi_span rest = fi_span_of(line != NULL ? line->arguments : "");
    struct fi_span word;

    plan->arguments[0] = '\0';
    if (line != NULL && plan->refresh) {
        while (fi_span_word(&rest, &word)) {
            if (!is_keyring(word))
                add_argument(plan, word);
        }
        return;
    }
    if (line != NULL && !plan->mode.touch) {
        plan->newly_verifies |= rule_has_argument(line, "verify=touch");
        plan->starts_otherwise |= rule_has_argument(line, "start=empty") != plan->mode.empty_enter;
    }
    if (plan->mode.touch)
        add_argument(plan, fi_span_of("verify=touch"));
    if (way_of_asking(plan)[0] != '\0')
        add_argument(plan, fi_span_of(way_of_asking(plan)));
    while (fi_span_word(&rest, &word)) {
        if (!follows_from_mode(plan, word) && !is_keyring(word))
            add_argument(plan, word);
    }
    if (plan->service->kind == FI_SERVICE_LOCKER && strstr(plan->arguments, "wait=") == NULL)
        add_argument(plan, fi_span_of(RESUME_WAIT));
    if (plan->routes != NULL && plan->routes[0] != '\0') {
        add_argument(plan, fi_span_of("routes="));
        fi_append(plan->arguments, sizeof plan->arguments, "%s", plan->routes);
    }
}

static bool study(struct stack_plan *plan, const struct stack *original, struct fi_fault *fault)
{
    const struct stack_rule *const facein = stack_find(original, RULE_FACEIN);
    const struct stack_rule *const u2f = stack_find(original, RULE_U2F);

    if (facein != NULL) {
        fi_failf(fault, FI_BAD_INPUT,
                 "%s already runs pam_facein.so from a line that 'facein enable' did not write; "
                 "remove that first, with pam-auth-update if it came from there",
                 original->service);
        return stack_blame(original, facein, fault);
    }
    if (u2f != NULL && !plan->mode.replace_u2f)
        plan->u2f_stays = true;
    if (u2f != NULL && plan->mode.replace_u2f &&
        simulator_admits_beyond(original, WITH_PASSWORD_AND_U2F, original, WITH_PASSWORD)) {
        plan->u2f_was_needed = true;
        plan->u2f_was_second = stack_needs_password_and_u2f(original);
        plan->u2f_spared_some =
            rule_has_argument(u2f, "nouserok") || simulator_can_admit(original, WITH_PASSWORD);
    }
    return true;
}

/* One PAM file of a service, and the copy of a substack that may go with it. */
struct pair {
    struct edit own;
    struct edit substack;
    struct fi_file original;
    struct marks marks;
};

static bool pair_read(struct pair *pair, const char *name, struct fi_fault *fault)
{
    *pair = (struct pair){0};
    if (!edit_begin(&pair->own, STACK_DIRECTORY, name, STACK_MODE, fault) ||
        !edit_begin(&pair->substack, STACK_DIRECTORY, substack_name(name).text, STACK_MODE, fault))
        return false;
    struct fi_span substack = fi_file_span(&pair->substack.before);
    if (pair->substack.before.text != NULL && !fi_span_skip_caseless(&substack, MARK_NOTE))
        return fi_failf(fault, FI_FILE_UNSAFE, "%s/%s is not FaceIn's; move it away",
                        STACK_DIRECTORY, pair->substack.name);
    return marks_strip(&pair->original, &pair->marks, fi_file_span(&pair->own.before),
                       fi_path_in(STACK_DIRECTORY, name).text, fault);
}

/* A substack is written before the line that names it, and removed after that line. */
static bool pair_add(struct edits *edits, struct pair *pair, struct fi_fault *fault)
{
    const bool named = pair->substack.after.text != NULL;

    return edits_add(edits, named ? &pair->substack : &pair->own, fault) &&
           edits_add(edits, named ? &pair->own : &pair->substack, fault);
}

static void pair_free(struct pair *pair)
{
    edit_free(&pair->own);
    edit_free(&pair->substack);
    fi_file_free(&pair->original);
}

static bool rewrite_pair(struct pair *pair, struct stack_plan *plan, const struct stack *original,
                         struct fi_fault *fault)
{
    const char *const name = original->service;
    const bool absent = pair->own.before.text == NULL;
    const struct fi_path line = stack_stand_in(name);
    const struct short_text substack = substack_name(name);
    struct short_text guard;

    const struct rewrite rewrite = {
        .stack = original,
        .text = absent ? fi_span_of(line.text) : fi_file_span(&pair->original),
        .marks = {.created = absent || pair->marks.created,
                  .no_password = plan->no_password || plan->u2f_was_needed,
                  .mode = plan->mode},
        .service = plan->service->name,
        .arguments = plan->arguments,
        .guard = guard.text,
        .substack_name = substack.text,
    };
    return choose_guard(&guard, plan->service, name, fault) &&
           rewrite_stack(&rewrite, &pair->own.after, &pair->substack.after, fault);
}

static bool restore_pair(struct pair *pair, struct fi_fault *fault)
{
    struct entries entries = {.rest = fi_file_span(&pair->original)};
    /* A file that FaceIn created is removed, unless somebody has added to it. */
    const bool unwanted = pair->marks.created && entries_next(&entries) &&
                          entries.raw.length == pair->original.length;
    struct buffer text = {0};

    if (pair->own.before.text == NULL || unwanted)
        return true;
    buffer_add(&text, fi_file_span(&pair->original));
    return buffer_finish(&text, &pair->own.after, fault);
}

/* The keyring's password is handed on only where no later rule could admit by it. */
static bool add_keyring(struct stack_plan *plan, const struct stack *original,
                        struct fi_fault *fault)
{
    struct edits trial = {0};
    struct stack planned = {0};
    struct pair pair;

    if (!fi_service_starts_local_session(plan->service) || plan->mode.touch || !fi_keyring_in_use())
        return true;
    const bool ok = pair_read(&pair, original->service, fault) &&
                    rewrite_pair(&pair, plan, original, fault) && pair_add(&trial, &pair, fault) &&
                    stack_load_planned(&planned, original->service, &trial, fault);
    if (ok && outcome_judge_after_key(&planned) == NULL)
        add_argument(plan, fi_span_of("keyring"));
    stack_free(&planned);
    pair_free(&pair);
    edits_free(&trial);
    return ok;
}

static bool enable_stack(struct edits *edits, struct stack_plan *plan, const char *name,
                         struct fi_fault *fault)
{
    const struct fi_path head = fi_path_in(STACK_DIRECTORY, plan->service->stacks[0]);
    struct stack original = {0};
    struct stack planned = {0};
    struct stack live = {0};
    struct pair pair;

    /* A block that no longer loads has nothing to keep. */
    const bool loaded = stack_load(&live, name, fault);
    if (!loaded && fault->reason == FI_NO_MEMORY) {
        stack_free(&live);
        return false;
    }
    choose_arguments(plan, loaded ? stack_find(&live, RULE_FACEIN) : NULL);
    bool ok = pair_read(&pair, name, fault) && stack_load_original(&original, name, fault) &&
              study(plan, &original, fault) && add_keyring(plan, &original, fault);
    /* su-l includes su, and so follows it with no lines of its own. */
    const bool follows = name != plan->service->stacks[0] && stack_reads(&original, head.text);
    ok = ok &&
         (follows ? restore_pair(&pair, fault) : rewrite_pair(&pair, plan, &original, fault)) &&
         pair_add(edits, &pair, fault) && stack_load_planned(&planned, name, edits, fault) &&
         outcome_check(plan, &original, &planned, fault) &&
         (!plan->cautious || !loaded || outcome_needs_no_person(plan, &live, &planned, fault));
    stack_free(&live);
    stack_free(&original);
    stack_free(&planned);
    pair_free(&pair);
    return ok;
}

bool plan_enable(struct edits *edits, struct stack_plan *plan, struct fi_fault *fault)
{
    for (const char *const *name = plan->service->stacks; *name != NULL; name++) {
        /* Arch has no sudo-i, since its sudo does not use one. */
        if (name != plan->service->stacks && stack_is_shut(*name))
            continue;
        if (!enable_stack(edits, plan, *name, fault))
            return false;
    }
    return true;
}

/* A file that is a link or somebody else's is refused only if it holds lines of ours. */
static bool read_marks(struct marks *marks, const char *name, struct fi_fault *fault)
{
    const struct fi_path path = fi_path_in(STACK_DIRECTORY, name);
    struct fi_file text = {0};
    struct fi_file original = {0};

    const bool ok = (access(path.text, F_OK) != 0 || stack_read_file(&text, path.text, fault)) &&
                    marks_strip(&original, marks, fi_file_span(&text), path.text, fault);
    fi_file_free(&text);
    fi_file_free(&original);
    return ok;
}

bool plan_disable(struct edits *edits, const struct fi_service *service, struct fi_fault *fault)
{
    bool ok = true;

    for (const char *const *name = service->stacks; ok && *name != NULL; name++) {
        struct pair pair = {0};

        ok = read_marks(&pair.marks, *name, fault);
        if (ok && (pair.marks.present ||
                   access(fi_path_in(STACK_DIRECTORY, substack_name(*name).text).text, F_OK) == 0))
            ok = pair_read(&pair, *name, fault) && restore_pair(&pair, fault) &&
                 pair_add(edits, &pair, fault);
        pair_free(&pair);
    }
    return ok;
}

bool plan_recorded(struct marks *marks, const struct fi_service *service, struct fi_fault *fault)
{
    *marks = (struct marks){0};
    for (const char *const *name = service->stacks; !marks->present && *name != NULL; name++) {
        if (!read_marks(marks, *name, fault))
            return false;
    }
    return true;
}
