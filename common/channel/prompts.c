#include "common/channel/prompts.h"

#include <string.h>

#include "common/base/escape.h"

#define NAME_SIZE 49
#define FRESH_TRIES 8

struct name {
    char text[NAME_SIZE];
};

static struct name name_of(const char *text)
{
    struct name name;
    fi_escape(name.text, sizeof name.text, fi_span_of(text), "");
    return name;
}

struct fi_approval fi_approval_of(const struct fi_challenge *challenge)
{
    struct fi_approval out = {""};
    char whole[FI_ACTION_MAX + sizeof FI_SHORTENED] = "";
    char action[201];

    fi_append(whole, sizeof whole, "%s%s", challenge->action,
              challenge->action_shortened ? FI_SHORTENED : "");
    fi_escape(action, sizeof action, fi_span_of(whole), "");
    fi_append(out.text, sizeof out.text, "%s",
              challenge->purpose == FI_PURPOSE_ENROLMENT ? "enrolment"
                                                         : name_of(challenge->service).text);
    if (action[0] != '\0')
        fi_append(out.text, sizeof out.text, " \"%s\"", action);
    fi_append(out.text, sizeof out.text, " for %s", name_of(challenge->user).text);
    return out;
}

struct fi_sentence fi_sentence_for(const struct fi_event *event,
                                   const struct fi_credential *credential, const char *approval)
{
    const struct name other = name_of(event->text[0] != '\0' ? event->text : "another program");
    const bool on_screen = event->detail == FI_ON_ITS_SCREEN;
    struct fi_sentence out = {""};
    char key[NAME_SIZE + 8] = "";
    char tries[32] = "";

    if (credential != NULL)
        fi_append(key, sizeof key, "key \"%s\"", name_of(credential->label).text);
    else
        fi_append(key, sizeof key, "your security key");
    if (event->tries < FRESH_TRIES)
        fi_append(tries, sizeof tries, "%u %s left; ", event->tries,
                  event->tries == 1 ? "try" : "tries");

    switch (event->type) {
    case FI_EVENT_PLUG_IN:
        fi_append(out.text, sizeof out.text, "%s",
                  on_screen ? "Unlock your security key on its own screen."
                            : "Plug in your security key.");
        break;
    case FI_EVENT_TOUCH:
        fi_append(out.text, sizeof out.text, "Touch %s to approve %s.", key, approval);
        break;
    case FI_EVENT_FINGERPRINT:
        fi_append(out.text, sizeof out.text, "%s %s to approve %s.",
                  on_screen ? "Confirm on" : "Touch the fingerprint sensor of", key, approval);
        break;
    case FI_EVENT_BUSY:
        fi_append(out.text, sizeof out.text,
                  "Do not touch your security key: it is busy with a request from %s, and a touch "
                  "would approve that.",
                  other.text);
        break;
    case FI_EVENT_OTHER_BUSY:
        fi_append(out.text, sizeof out.text,
                  "Do not touch your other security key: it is busy with a request from %s.",
                  other.text);
        break;
    case FI_EVENT_NEED_PIN:
        fi_append(out.text, sizeof out.text,
                  "PIN of %s to approve %s (%sthen touch the key): ", key, approval, tries);
        break;
    default:
        break;
    }
    return out;
}

struct fi_span fi_prompt_challenge(struct fi_span text)
{
    const size_t marker = strlen(FI_CHALLENGE_MARKER);
    struct fi_span found = {text.text + text.length, 0};
    const char *start;

    while ((start = memmem(text.text, text.length, FI_CHALLENGE_MARKER, marker)) != NULL) {
        found = (struct fi_span){start, text.length - (size_t)(start - text.text)};
        text = (struct fi_span){start + marker, found.length - marker};
    }
    struct fi_span word, challenge;
    fi_span_word(&found, &word);
    fi_span_split(&word, ']', &challenge);
    return challenge;
}
