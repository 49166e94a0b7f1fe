# labels: sanitize
"""facein doctor names the files that hold tokens and bare SSH keys, and shows none of them."""

import json
import os
from pathlib import Path

import bench

HOME = Path("/home/alice")
TOKEN = "Zq7tok3nvalue"
HOLDING = {
    ".aws/credentials": f"[default]\r\naws_access_key_id=A\r\naws_secret_access_key={TOKEN}\r\n",
    ".git-credentials": f"https://{TOKEN}@example.com\n",
    ".config/git/credentials": f"\ufeffhttps://a:{TOKEN}@example.com\n",
    ".docker/config.json": f'{{"credsStore": "x", "auths": {{"r": {{"auth": "{TOKEN}"}}',
    ".env": f"PORT=1\nexport API_KEY='{TOKEN}'\n",
    "src/shop/api/.env.local": f"# facein: env/shop\n#DB=postgres://app:{TOKEN}@db\n",
    "src/shop/.git/config": f'[remote "origin"]\n\turl = https://a:{TOKEN}@example.com/r\n',
    ".netrc": f"machine example.com login a password {TOKEN}\n",
    ".npmrc": f"//registry.test/:_authToken={TOKEN}\n",
    ".config/gh/hosts.yml": f"example.com:\n    oauth_token: {TOKEN}\n",
    ".zshrc": f"export OPENAI_API_KEY={TOKEN}\n",
}
CLEAN = {
    ".aws/credentials": "[default]\ncredential_process = aws-credential-facein aws/default\n",
    ".git-credentials": "",
    ".gitconfig": '[credential "https://example.com"]\n\thelper =\n\thelper = facein\n',
    ".docker/config.json": '{"credsStore": "facein", "auths": {"r": {}}}',
    ".env": "# facein: env/a-name-of-more-than-24-letters\nPORT=1\n",
    ".bashrc": Path("/etc/skel/.bashrc").read_text(),
    "src/.env.example": "API_KEY=yours\n",
    ".npmrc": "//registry.test/:_authToken=${NPM_TOKEN}\n",
}


def put(files):
    for name, text in files.items():
        bench.write(HOME / name, text, mode=0o600, owner="alice")


class Tokens(bench.Test):
    def findings(self, **options):
        doctor = bench.run("facein doctor --json", check=False, timeout=100, **options)
        self.assertNotIn(TOKEN, doctor.output)
        return {finding["id"]: finding for finding in json.loads(doctor.stdout)["findings"]
                if ":/home" in finding["id"] or
                finding["id"].startswith(("token", "ssh-key", "unchecked:large-homes"))}

    def test_each_file_is_named_until_it_is_clean(self):
        put(CLEAN)
        self.assertEqual(self.findings(), {})
        put(HOLDING)
        found = self.findings()
        self.assertCountEqual(found, [f"token:{HOME / name}" for name in HOLDING])
        aws = found[f"token:{HOME}/.aws/credentials"]
        self.assertEqual(aws["severity"], "risk")
        self.assertIn("line 3", aws["message"])
        self.assertIn(f"facein secret import {HOME}/.aws/credentials", aws["remedy"])
        self.assertCountEqual(self.findings(user="alice"), found)
        self.assertEqual(self.findings(user="bob"), {})

    def test_settings_that_would_write_a_token_back(self):
        put({".gitconfig": '[include]\n\tpath = ~/more\n[includeIf "gitdir:~/w/"]\npath = work\n',
             "more": "[credential]\nhelper = store\n", "work": "[Credential]\nHelper=store\n",
             ".docker/config.json": '{"credsStore": ""}'})
        bench.write("/etc/gitconfig", "[credential]\n\thelper = store --file /srv/logins\n")
        self.assertCountEqual(self.findings(), [
            f"token-setting:{path}"
            for path in (HOME / "more", HOME / "work", HOME / ".docker/config.json", "/etc/gitconfig")])

    @bench.release_only
    def test_ssh_keys_count_only_if_bare(self):
        bench.plug(owner="alice", pin=None)
        bench.run("mkdir -p .ssh/work", user="alice")
        kinds = {"new": "-t ed25519", "work/pem": "-t ecdsa -m PEM", "pkcs8": "-t ecdsa -m PKCS8"}
        for name, kind in kinds.items():
            bench.run(f"ssh-keygen -q {kind} -N '' -f .ssh/{name}", user="alice")
            bench.run(f"ssh-keygen -q {kind} -a 1 -N phrase -f .ssh/{name}-locked", user="alice")
        bench.run("ssh-keygen -q -t ecdsa-sk -N '' -f .ssh/handle", user="alice")
        self.assertCountEqual(self.findings(), [f"ssh-key:{HOME}/.ssh/{name}" for name in kinds])

    def test_root_reads_only_what_the_owner_could(self):
        bench.write("/srv/roots", f"PASSWORD={TOKEN}\n", mode=0o640)
        (HOME / ".env").symlink_to("/srv/roots")
        (HOME / ".npmrc").symlink_to("/dev/zero")
        os.mkfifo(HOME / ".netrc")
        put({".pypirc": "\n" * 300_000, ".gitconfig": "[include]\npath = .gitconfig\n"})
        bench.write("/home/bob/.env", f"PASSWORD={TOKEN}\n", mode=0o600, owner="bob")
        self.assertCountEqual(self.findings(), [
            "token:/home/bob/.env",
            *(f"unchecked:{HOME / name}" for name in (".env", ".pypirc", ".gitconfig"))])

    def test_included_settings_are_read_as_any_other_file(self):
        os.mkfifo(HOME / "pipe")
        put({".gitconfig": '[include]\npath = pipe\n[includeIf "gitdir:~/w/"]\npath = work\n',
             "work": f'[github]\ntoken = {TOKEN}\n[includeIf "onbranch:x"]\npath = ~/deep\n',
             "deep": "[core] [credential] helper = store\n"})
        self.assertCountEqual(self.findings(), [f"token:{HOME}/work", f"token-setting:{HOME}/deep"])

    def test_no_home_makes_endless_work_or_hides_the_next(self):
        put({".gitconfig": '[includeIf "gitdir:/"]\n' + "path = .gitconfig\n" * 2,
             "large": "a b c\n" * 40_000 + HOLDING[".env"]})
        for number in range(300):
            (HOME / f".env.{number}").symlink_to("large")
        bench.write("/home/bob/.env", f"PASSWORD={TOKEN}\n", mode=0o600, owner="bob")
        found = self.findings()
        self.assertLess(len(found), 100)
        self.assertLessEqual({f"unchecked:{HOME}", "unchecked:large-homes", "token:/home/bob/.env"},
                             set(found))

    def test_a_files_name_adds_nothing_to_a_command_that_root_might_paste(self):
        put({"a;b $(c)`d`'|&/.env": HOLDING[".env"]})
        [(name, finding)] = self.findings().items()
        self.assertNotRegex(name, "[ ;$()`'|&]")
        self.assertEqual(finding["remedy"], "as alice, give it to 'facein secret import'")
        bench.run(["facein", "doctor", "--accept", name])
        self.assertTrue(self.findings()[name]["accepted"])

    def test_a_search_that_stops_early_says_so(self):
        put({"shop/.env": HOLDING[".env"]})
        for number in range(5100):
            (HOME / f"shop/data/{number}").mkdir(parents=True)
        report = bench.run("facein doctor", check=False).stdout
        self.assertIn("[unchecked:large-homes]", report)
        self.assertIn(f"[token:{HOME}/shop/.env]", report)


bench.main(packages=["remote"])
