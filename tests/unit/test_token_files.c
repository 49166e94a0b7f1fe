/* Reading the files that hold tokens, and telling which lines seem to. */
#include "pam_facein/cli/tokens/asker.h"
#include "pam_facein/cli/tokens/formats.h"
#include "pam_facein/cli/tokens/git_login.h"
#include "pam_facein/cli/tokens/git_settings.h"
#include "pam_facein/cli/tokens/helpers.h"
#include "pam_facein/cli/tokens/telltale.h"
#include "tests/unit/support/files.h"

#define ENV "/home/u/shop/.env"
#define AWS "/home/u/.aws/credentials"
#define GIT "/home/u/.git-credentials"
#define DOCKER "/home/u/.docker/config.json"
#define KEYS "aws_access_key_id = ID\naws_secret_access_key = S3CRET\n"

static struct plan plan;

static bool planned(const char *path, const char *text)
{
    plan_free(&plan);
    plan = (struct plan){.path = path, .home = "/home/u"};
    return formats_read(&plan, fi_span_of(text), &fault) != NULL;
}

static const char *value_of(const char *name, const char *key)
{
    static char value[4096];
    const struct secret *const entry = plan_find(&plan, name);

    ck_assert_msg(entry != NULL, "no entry %s", name);
    return secret_value(entry, key, value, sizeof value) ? value : "(none)";
}

#define REWRITTEN (plan.rewritten.content.text)

static const char *const env_values[][2] = {
    {"A=plain", "plain"},
    {"export\tA = two words  # why", "two words"},
    {"A=", ""},
    {"A= # none", ""},
    {"A=a#b==", "a#b=="},
    {"A=' $B \\n \"#'", " $B \\n \"#"},
    {"A=\"a\\nb\\\"\\\\\\$B\\d\"#why", "a\nb\"\\$B\\d"},
    {"A=\"one \r\n\r\n # two\r\n\"\r\n", "one \n\n # two\n"},
    {"B=b\nA=${B}/$B/${B:-c}/5$", "b/b/b/5$"},
    {"A=old\nA=\"$A new\"", "old new"},
    {"export=1\nA=$export", "1"},
};

TEST_ROWS(env_values_read_as_their_programs_read_them, FI_COUNT(env_values))
{
    SUCCEEDS(planned(ENV, env_values[row][0]));
    ck_assert_str_eq(value_of("env/shop", "A"), env_values[row][1]);
}

TEST(env_keeps_its_comments_and_loses_those_with_tokens)
{
    SUCCEEDS(planned(ENV, "# Billing\nA=1 # test mode\n#API_KEY=old\nB=first\nB=2 # token=x1\n"));
    ck_assert_str_eq(REWRITTEN, "# facein: env/shop\n# Billing\n# test mode\n");
    ck_assert_str_eq(plan.unused->name, "unused/env/shop");
    ck_assert_str_eq(plan.unused->text, "#API_KEY=old\nB=first\n# token=x1\n");
}

static const struct {
    const char *text;
    bool stays;
} comments[] = {
    {"#HEROKU=123e4567-e89b-12d3-a456-426614174000", false},
    {"# was 'abcdefghijklm/K7NOPQR/stuvwxyzABCDEFGHIJ'.", false},
    {"#DB_PASSWORD=$ecret", false},
    {"#DB_PASSWORD=/x7", false},
    {"#DB_PASSWORD=(x7", false},
    {"# export SMTP_PASS = '1'", false},
    {"#API_KEY=", true},
    {"#DEBUG=true", true},
    {"# See https://example.com/docs/v2/getting-started/with-the-settings", true},
    {"#LIBRARIES=/usr/lib/x86_64-linux-gnu/some/where", true},
    {"# ---------------------------------------- 1", true},
};

TEST_ROWS(no_old_token_stays_in_a_comment, FI_COUNT(comments))
{
    SUCCEEDS(planned(ENV, comments[row].text));
    ck_assert_int_eq(strstr(REWRITTEN, comments[row].text) != NULL, comments[row].stays);
    ck_assert_int_eq(plan.unused == NULL, comments[row].stays);
}

static const char *const env_names[][2] = {
    {"/home/u/.env", "env/home"},
    {"/home/u/a/b/.env.local", "env/a/b/local"},
    {"/home/u2/prod.env", "env/home/u2/prod.env"},
    {"/home/u/my app/-x.age/.env", "env/my%20app/%2Dx%2Eage"},
};

TEST_ROWS(env_is_named_by_its_place, FI_COUNT(env_names))
{
    SUCCEEDS(planned(env_names[row][0], "A=1"));
    ck_assert_str_eq(plan.entries[0]->name, env_names[row][1]);
}

TEST(aws_keeps_all_but_the_keys)
{
    SUCCEEDS(
        planned("/home/u/.aws/config",
                "; mine\n[profile a b]\nregion=x\n  AWS_Secret_Access_Key: \"/S+\" # new\n"
                "aws_access_key_id=I\naws_session_token=T==\n output = json\ns3 =\n   max = 1\n"
                "[profile role]\nsource_profile = a b\n# aws_secret_access_key = old\n"));
    ck_assert_str_eq(REWRITTEN, "; mine\n[profile a b]\nregion=x\n# new\n"
                                "credential_process = aws-credential-facein aws/a%20b\n"
                                "output = json\ns3 =\n   max = 1\n"
                                "[profile role]\nsource_profile = a b\n");
    ck_assert_str_eq(value_of("aws/a%20b", "AWS_SECRET_ACCESS_KEY"), "/S+");
    ck_assert_str_eq(value_of("aws/a%20b", "AWS_SESSION_TOKEN"), "T==");
    ck_assert_str_eq(plan.unused->text, "# aws_secret_access_key = old\n");
}

static const char *const git_answers[][2] = {
    {"protocol=https\nhost=Example.com\n", "p/w%zz:"},
    {"protocol=https\nhost=example.com\nusername=b@x\n", "second"},
    {"protocol=https\nhost=example.com\npath=team/r.git\n", "third"},
    {"protocol=https\nhost=example.com:8443\n", "port"},
    {"protocol=https\nhost=example.com\nusername=c\n", NULL},
    {"protocol=http\nhost=example.com\n", NULL},
    {"protocol=https\nhost=example.com:443\n", NULL},
    {"protocol=https\nhost=evil.test\rhost=example.com\n", NULL},
    {"protocol=https\nhost=../aws/default\n", NULL},
    {"protocol=https\n\nhost=example.com\n", NULL},
};

TEST_ROWS(git_gets_the_login_for_exactly_its_place, FI_COUNT(git_answers))
{
    static struct git_login request, login;
    struct entry_name name;

    SUCCEEDS(planned(GIT, "https://a:p%2Fw%zz:@example.com\nhttps://b%40x:second@EXAMPLE.com/\n"
                          "https://a:third@example.com/team/r.git\n"
                          "https://a:port@example.com%3a8443\n"));
    const bool parsed = git_request_parse(&request, fi_span_of(git_answers[row][0])) &&
                        git_login_entry_name(&name, &request);
    const struct secret *const entry = parsed ? plan_find(&plan, name.text) : NULL;
    const bool found = entry != NULL && git_request_match(&request, entry, &login);

    ck_assert_pstr_eq(found ? login.password : NULL, git_answers[row][1]);
}

TEST(docker_logins_of_every_kind)
{
    SUCCEEDS(planned(DOCKER,
                     "{\"Auths\": {\"https://r.test/v2/\": {\"auth\": \"YTpvbGQ=\"},"
                     "\"r.test\": {\"Auth\": \"YTpi\\nOmM=\", \"email\": \"e\"},"
                     "\"https://index.docker.io/v1/\": {\"username\": \"u\", \"password\": \"p\"},"
                     "\"https://index.docker.io/v1/refresh-token\": {\"auth\": \"YTpvbGQ=\"},"
                     "\"az.test:5000\": {\"auth\": \"MDo=\", \"identitytoken\": \"T\"},"
                     "\"none.test\": {}}, \"credHelpers\": {\"r.test\": \"\"}, \"x\": [1]}"));
    ck_assert_uint_eq(plan.count, 5);
    ck_assert_str_eq(value_of("docker/r.test", "DOCKER_PASSWORD"), "b:c");
    ck_assert_str_eq(value_of("docker/r.test+2", "DOCKER_PASSWORD"), "old");
    ck_assert_str_eq(value_of("docker/index.docker.io", "DOCKER_PASSWORD"), "p");
    ck_assert_str_eq(value_of("docker/index.docker.io/refresh-token", "DOCKER_PASSWORD"), "old");
    ck_assert_str_eq(value_of("docker/az.test:5000", "DOCKER_IDENTITY_TOKEN"), "T");
    CONTAINS(REWRITTEN, "\"credsStore\": \"facein\"");
    CONTAINS(REWRITTEN, "\"r.test\": \"facein\"");
    CONTAINS(REWRITTEN, "\"email\": \"e\"");
    ck_assert(!telltale_named(fi_span_of(REWRITTEN)));
}

TEST(docker_hub_keeps_the_login_that_docker_used)
{
    SUCCEEDS(planned(DOCKER, "{\"auths\": {\"index.docker.io\": {\"auth\": \"YTpvbGQ=\"},"
                             "\"https://index.docker.io/v1/\": {\"auth\": \"YTpi\"}}}"));
    ck_assert_str_eq(value_of("docker/index.docker.io", "DOCKER_PASSWORD"), "b");
    ck_assert_str_eq(value_of("docker/index.docker.io+2", "DOCKER_PASSWORD"), "old");
}

static const char *const registries[][2] = {
    {"HTTPS://R.test:5000/v2/\n", "docker/r.test:5000"},
    {"evil.test/x://r.test", "docker/evil.test"},
    {"https://evil.test/https://r.test", "docker/evil.test"},
    {"r.test+2", "docker/r.test%2B2"},
};

TEST_ROWS(docker_gets_the_login_of_the_host_that_it_names, FI_COUNT(registries))
{
    struct entry_name name;

    ck_assert(docker_entry_name(&name, fi_span_of(registries[row][0])));
    ck_assert_str_eq(name.text, registries[row][1]);
}

TEST(docker_keeps_another_store_and_says_what_stays)
{
    SUCCEEDS(planned(DOCKER, "{\"auths\": {\"r\": {\"auth\": \"YTpi\"}}, \"credsStore\": \"pass\","
                             "\"proxies\": {\"default\": {\"httpProxy\": \"http://u:pw@p\"}}}"));
    CONTAINS(REWRITTEN, "\"credsStore\": \"pass\"");
    CONTAINS(plan.notes.content.text, "goes on asking \"pass\"");
    CONTAINS(plan.notes.content.text, "as for a proxy");
}

static const char *const samples[][4] = {
    {ENV, "A=1\nB=\"S3CRET\"\n", "env/shop", "B"},
    {AWS, "[default]\n" KEYS, "aws/default", "AWS_SECRET_ACCESS_KEY"},
    {GIT, "https://a:S3CRET@h\nhttps://b:c@h\n", "git/h", "GIT_PASSWORD"},
};

TEST_ROWS(files_as_people_save_them_read_alike_and_only_once, SAVINGS *FI_COUNT(samples))
{
    const char *const *const sample = samples[row / SAVINGS];

    SUCCEEDS(planned(sample[0], saved_as(sample[1], row % SAVINGS)));
    ck_assert_uint_eq(plan.count, 1);
    ck_assert_str_eq(value_of(sample[2], sample[3]), "S3CRET");
    ck_assert_ptr_null(strstr(REWRITTEN, "S3CRET"));
    SUCCEEDS(planned(sample[0], strdupa(REWRITTEN)));
    ck_assert_uint_eq(plan.count, 0);
}

static const char *const refused[][3] = {
    {ENV, "A=1\nS3CRET\n", "line 2: neither"},
    {ENV, "A=1\n\nB=\"S3CRET\nC=1\n", "line 3: a quote that is never closed"},
    {ENV, "A='S3CRET'x", "line 1: text follows"},
    {ENV, "A=pa$S3CRET", "line 1: a $"},
    {ENV, "A=$(cat S3CRET)", "line 1: a $"},
    {ENV, "B=\nA=${B:-S3CRET}", "line 2: a $"},
    {ENV, "A=`S3CRET`", "line 1: programs disagree"},
    {ENV, "A=\u201cS3CRET\u201d", "line 1: a curly quote"},
    {ENV, "# facein: ../S3CRET\nA=1", "line 1: what follows"},
    {ENV, "# facein: a\n# facein: b\n", "line 2: a second"},
    {AWS, KEYS, "line 1: a setting before any profile"},
    {AWS, "[a]\naws_secret_access_key = S3CRET\n", "line 1: the profile needs both"},
    {AWS, "[a]\n" KEYS "  S3CRET\n", "line 4: neither"},
    {AWS, "[a]\n" KEYS "  S3CRET=\n", "line 4: this seems to be the rest"},
    {AWS, "[a]\n" KEYS KEYS, "line 4: the profile has this setting twice"},
    {AWS, "[a]\n" KEYS "[a]\n" KEYS, "line 4: a profile of this name"},
    {AWS, "[a]\n" KEYS "credential_process = other\n", "line 4: the profile has both"},
    {AWS, "[a]\n" KEYS "source_profile = a\n", "line 4: a profile can be its own source"},
    {GIT, "https://a:b@h\nhttps://S3CRET@h\n", "line 2: git passes over"},
    {GIT, "https://a@x:S3CRET@h\n", "line 1: git reads only up to the first @"},
    {GIT, "https://a:S3CRET%0Aquit=1@h\n", "line 1: the user or the password"},
    {GIT, "https://a:S3CRET@h # work\n", "line 1: the protocol, host or path"},
    {DOCKER, "{\"auths\": {},\n\"a\": S3CRET}", "line 2: not valid JSON"},
    {DOCKER, "{\"auths\": {},\n\"auths\": {}}", "line 2: this name is given twice"},
    {DOCKER, "{\"auths\": {\n\"r\": {\"auth\": \"S3CRET\"}}}", "line 2: this registry's"},
    {DOCKER, "{\"auths\": {\"r\": {\n\n\"registrytoken\": \"S3CRET\"}}}", "line 3: a helper can"},
    {"/home/u/app.json", "{\"api_key\": \"S3CRET\"}", "not docker's"},
    {"/home/u/.npmrc", "_authToken=S3CRET", "recipe"},
    {"/run/containers/auth.json", "{\"auths\": {}}", "only docker's own"},
    {"/home/u/notes", "my S3CRET", "'facein secret set'"},
};

TEST_ROWS(what_is_not_understood_is_named_by_line_and_not_quoted, FI_COUNT(refused))
{
    FAILS(planned(refused[row][0], refused[row][1]), FI_BAD_INPUT);
    CONTAINS(fault.message, refused[row][2]);
    ck_assert_ptr_null(strstr(fault.message, "S3CRET"));
}

TEST(values_cannot_multiply_without_bound)
{
    char text[512] = "A=0123456789\n";

    for (int i = 0; i < 20; i++)
        fi_append(text, sizeof text, "A=$A$A$A$A\n");
    FAILS(planned(ENV, text), FI_BAD_INPUT);
    CONTAINS(fault.message, "at most");
}

static const struct {
    const char *line;
    bool telling;
} lines[] = {
    {"export GITHUB_TOKEN='abc'", true},
    {"//registry.test/:_authToken=abc", true},
    {"    oauth_token: abc", true},
    {"{\"auths\":{\"r\":{\"auth\":\"YTpi\"}}}", true},
    {"DATABASE_URL=postgres://app:pw@db/app", true},
    {"\textraHeader = Authorization: Bearer abc", true},
    {"\"HttpHeaders\": {\"Authorization\": \"Bearer abc\"}", true},
    {"aws_secret_access_key=/bcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMN", true},
    {"//registry.test/:_authToken=${NPM_TOKEN}", false},
    {"export GITHUB_TOKEN=\"$(pass github)\"", false},
    {"aws_access_key_id = AKIA", false},
    {"{\"auths\": {\"r\": {\"auth\": \"\"}}}", false},
    {"export SSH_AUTH_SOCK=/tmp/a PASSWORD_STORE_DIR=/srv/p", false},
    {"client-key: /home/u/k.pem", false},
    {"always-auth=true", false},
    {"# Token: ask the owner for one", false},
    {"API_KEY= # fill in", false},
    {"url = ssh://git@example.com:22/r", false},
};

TEST_ROWS(lines_that_seem_to_hold_a_token, FI_COUNT(lines))
{
    ck_assert_msg(telltale_named(fi_span_of(lines[row].line)) == lines[row].telling, "%s",
                  lines[row].line);
}

static const char *const commands[][2] = {
    {"/usr/bin/git|push|-u|origin|main", "git push -u origin main"},
    {"git|-c|http.x=S3CRET|push|https://a:S3CRET@h/r", "git -c ... push ..."},
    {"/usr/bin/python3|/usr/bin/aws|--profile|w|s3|ls", "aws --profile w s3 ls"},
    {"aws|ssm|put-parameter|--value|S3CRET|--name=S3CRET",
     "aws ssm put-parameter --value ... --name..."},
    {"docker|login|-pS3CRET|-p|-S3CRET|r.test", "docker login -p... -p ... r.test"},
    {"aws|iam|upload|--private-key|-----BEGIN KEY-----\nS3CRET",
     "aws iam upload --private-key ..."},
    {"aws|ssm|put|--value|--S3CRET|--name|-S3CRET", "aws ssm put --value ... --name ..."},
    {"aws|cache|create-user|--passwords|S3CRET|S3CRET",
     "aws cache create-user --passwords ... ..."},
    {"git|push|--dry-run|origin|main", "git push --dry-run ... main"},
    {"./deploy|ghp_S3CRET0123456789abcdefghij", "deploy ..."},
    {"npm install https://a:S3CRET@h", "npm"},
    {"docker|run|image|tool|S3CRET", "docker run image tool ..."},
};

static struct fi_span with_nuls(const char *text)
{
    static char copy[512];
    const size_t length = strlen(text);

    for (size_t i = 0; i < length; i++)
        copy[i] = text[i] == '|' ? '\0' : text[i];
    return (struct fi_span){copy, length};
}

TEST_ROWS(a_logged_command_has_no_password_in_it, FI_COUNT(commands))
{
    const struct command_text asker = asker_describe(with_nuls(commands[row][0]));

    ck_assert_str_eq(asker.text, commands[row][1]);
}

#define HELPER(scope, value) "file:f|credential" scope ".helper\n" value "|"

static const struct {
    const char *list;
    bool stores, ours;
} git_settings[] = {
    {HELPER("", "store --file x"), true, false},
    {HELPER("", "store") HELPER(".https://h/", "") HELPER(".https://h", "facein"), false, true},
    {HELPER(".https://h", "facein") HELPER("", "") HELPER("", "!git credential-store"), true,
     false},
    {HELPER("", "store") HELPER(".https://h/r", ""), true, false},
    {HELPER("", "facein") HELPER(".https://u@h/r", "store"), true, true},
    {HELPER(".https://*", "store"), true, false},
    {HELPER(".https://*.else", "store") HELPER(".https://h:8443", "store"), false, false},
    {HELPER(".https://else", "store") HELPER(".http://h", "facein"), false, false},
};

TEST_ROWS(git_settings_that_would_store_a_hosts_token, FI_COUNT(git_settings))
{
    const struct git_verdict verdict =
        git_verdict_for(with_nuls(git_settings[row].list), "https://h");

    ck_assert_int_eq(verdict.store.text[0] != '\0', git_settings[row].stores);
    ck_assert_int_eq(verdict.ours, git_settings[row].ours);
}
