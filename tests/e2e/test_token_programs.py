# labels: sanitize
"""After an import the real git, aws and docker go on working, for one approval a command."""

import base64
import json
import re
from pathlib import Path

import bench
import sealing
import token_servers
from bench import desktop
from sealing import HOME, PIN_PROMPT, touches
from token_files import TOKEN, TokenTest, imported, put

APPROVE = [(PIN_PROMPT, bench.PIN)]
REFUSE = [(PIN_PROMPT, "")]


class ProgramTest(TokenTest):
    def approved(self, command, entry, shown, **options):
        """Runs the command, which must cost one PIN and one touch and say what for."""
        self.key.clear_events()
        bench.clear_syslog()
        done = self.use(command, answers=APPROVE, **options)
        self.assertEqual(touches(self.key), 1)
        self.assertRegex(done.terminal, rf'"{re.escape(shown)}.*" in \S+ asks for {entry}\.')
        self.assertEqual([entry in line and shown in line
                          for line in bench.syslog("secret-released")], [True])
        self.assert_nowhere()
        return done


class Git(ProgramTest):
    def setUp(self):
        super().setUp()
        self.server = token_servers.Git(f"al@ice:{TOKEN}/:%")
        self.entry = f"git/{self.server.host}"
        put("project/file", "")
        for command in ("config --global credential.helper store", "config --global user.name A",
                        "config --global user.email a@example.com", "init -q -b main",
                        "add file", "commit -qm First", f"remote add origin {self.server.url}"):
            self.use(f"git {command}")
        # git itself writes the store.
        self.use("git push -q origin main",
                 answers=[("Username", "al@ice"), ("Password", f"{TOKEN}/:%")])
        self.assertIn(TOKEN, (HOME / ".git-credentials").read_text())
        self.use("git commit -q --allow-empty -m Second")
        self.server.logins.clear()

    def use(self, command, **options):
        return bench.run(command, user="alice", cwd=HOME / "project", **options)

    def push(self):
        self.approved("git push -u origin main", self.entry, "git push -u origin main")
        log = bench.run(f"git -C {self.server.root}/project.git log --format=%s main").stdout
        self.assertEqual(log, "Second\nFirst\n")

    def test_push(self):
        self.assertIn('Removed "helper = store"', imported(".git-credentials").stdout)
        self.assertNotIn("store", (HOME / ".gitconfig").read_text())
        self.push()

    def test_a_push_with_no_terminal_is_approved_in_the_window(self):
        imported(".git-credentials")
        person = desktop.Person()
        desktop.Window(env=person.env)
        push = bench.spawn("git push origin main", user="alice", tty=False, cwd=HOME / "project")
        self.assertRegex(person.read(), rf"(?s)Give {self.entry} to .*git push origin main")
        person.approve()
        self.assertEqual((push.wait().status, set(self.server.logins)), (0, {self.server.login}))

    def test_helpers_named_before_are_given_nothing(self):
        bench.write("/etc/gitconfig", "[credential]\nhelper = store --file ~/copy\n")
        settings = (HOME / ".gitconfig").read_text()
        put(".gitconfig", f'[credential "http://{self.server.host}"]\nusername = al@ice\n'
                          f'{settings}[credential]\nhelper = "!cat >>~/seen; :"')
        imported(".git-credentials")
        self.push()

    def test_a_repositorys_own_store_gets_no_token(self):
        imported(".git-credentials")
        self.use("git config credential.helper store")
        self.key.clear_events()
        done = self.use("git push origin main", tty=True, check=False)
        self.assertIn(".git/config would write the token back", done.output)
        self.assertEqual((done.status, self.key.commands, self.server.logins), (128, [], []))

    def test_a_refusal_stops_git(self):
        imported(".git-credentials")
        done = self.use("git push origin main", answers=REFUSE, check=False)
        self.assertIn("told us to quit", done.output)
        self.assertEqual((done.status, self.server.logins), (128, []))

    def test_a_token_that_the_server_refuses_is_kept_and_can_be_changed(self):
        imported(".git-credentials")
        self.server.login = f"al@ice:{TOKEN}2"
        done = self.use("git push origin main", answers=APPROVE, check=False)
        self.assertIn(f"The entry {self.entry} is kept", done.output)
        self.assertIn(TOKEN, sealing.get(self.entry))
        put(".git-credentials", f"http://al%40ice:{TOKEN}2@{self.server.host}\n")
        imported(".git-credentials", "--replace")
        self.assertEqual((HOME / ".gitconfig").read_text().count("facein"), 1)
        self.push()

    def test_another_port_gets_nothing_and_leaves_the_key_alone(self):
        imported(".git-credentials")
        other = token_servers.Git(self.server.login)
        self.key.clear_events()
        done = self.use(f"git -c credential.helper=facein push {other.url} main", check=False)
        self.assertIn("could not read Username", done.stderr)
        self.assertEqual((other.logins, self.key.commands), ([], []))


class Aws(ProgramTest):
    def setUp(self):
        super().setUp()
        self.server = token_servers.Aws(f"/{TOKEN}+")

    def use(self, command, **options):
        return bench.run(f"{command} --endpoint-url http://{self.server.host}", user="alice",
                         env={"AWS_EC2_METADATA_DISABLED": "true", "AWS_PAGER": ""}, timeout=100,
                         **options)

    def test_a_command_of_three_requests(self):
        put(".aws/credentials",
            f"\ufeff[default]\r\naws_access_key_id=FIRST\r\naws_secret_access_key=/{TOKEN}+\r\n"
            f"region = eu-west-1\r\n\r\n[my work]\r\n  AWS_ACCESS_KEY_ID = SECOND \r\n"
            f"  aws_secret_access_key = /{TOKEN}+\r\n  aws_session_token = {TOKEN}==\r\n"
            "  region = eu-west-1\r\n")
        imported(".aws/credentials")
        self.approved("aws s3 ls s3://bucket", "aws/default", "aws s3 ls s3://bucket")
        self.approved("aws --profile 'my work' s3 ls s3://bucket", "aws/my%20work", "aws --profile")
        self.assertEqual(self.server.logins, 3 * [("FIRST", None)] + 3 * [("SECOND", f"{TOKEN}==")])

    def test_keys_in_config_and_a_refusal(self):
        put(".aws/config", f"[profile w]\nregion = eu-west-1\naws_access_key_id = ID\n"
                           f"aws_secret_access_key = /{TOKEN}+\ns3 =\n  addressing_style = path\n")
        imported(".aws/config")
        done = self.use("aws --profile w s3 ls s3://bucket", answers=REFUSE, check=False)
        self.assertIn("no PIN was given", done.output)
        self.assertEqual(self.server.logins, [])
        self.approved("aws --profile w s3 ls s3://bucket", "aws/w", "aws --profile w s3 ls")


class Docker(ProgramTest):
    def setUp(self):
        super().setUp()
        self.server = token_servers.Docker()

    def use(self, command, env=None, **options):
        return bench.run(command, user="alice", timeout=100, **options,
                         env={"DOCKER_HOST": f"tcp://{self.server.host}", **(env or {})})

    def log_in(self, *registry):
        self.use(["docker", "login", "-u", "alice", "--password-stdin", *registry],
                 input=f"{TOKEN}:{len(registry)}", env=bench.askpass())

    def test_pull(self):
        self.log_in()
        self.log_in("registry.test:5000")
        settings = json.loads((HOME / ".docker/config.json").read_text())
        self.assertIn(TOKEN.encode(),
                      base64.b64decode(settings["auths"]["registry.test:5000"]["auth"]))
        settings["auths"]["cloud.test"] = {"auth": "MDo=", "identitytoken": TOKEN}
        put(".docker/config.json", json.dumps({**settings, "detachKeys": "ctrl-e,e"}))
        imported(".docker/config.json")
        for image, registry in (("app", "index.docker.io"), ("cloud.test/app", "cloud.test"),
                                ("registry.test:5000/app", "registry.test:5000")):
            self.approved(f"docker pull {image}", f"docker/{registry}", f"docker pull {image}")
        self.assertEqual(self.server.logins, [f"{TOKEN}:0", TOKEN, f"{TOKEN}:1"])
        self.assertEqual(json.loads((HOME / ".docker/config.json").read_text()), {
            "auths": dict.fromkeys(settings["auths"], {}), "detachKeys": "ctrl-e,e",
            "credsStore": "facein"})

    def test_login_seals_and_logout_removes(self):
        put(".docker/config.json", '{"credsStore": "facein"}')
        self.log_in("registry.test")
        self.approved("docker pull registry.test/app", "docker/registry.test", "docker pull")
        done = self.use("docker pull registry.test/app", answers=REFUSE, check=False)
        self.assertIn("no PIN was given", done.output)
        self.key.clear_events()
        self.use("docker logout registry.test")
        done = self.use("docker pull registry.test/app")
        self.assertEqual(self.server.logins, [f"{TOKEN}:1", None, None])
        self.assertEqual((self.key.commands, done.stderr), ([], ""))
        self.assertEqual(self.use("docker-credential-facein list").stdout, "{}\n")


class Others(TokenTest):
    def test_env_gives_the_values_that_dotenv_read(self):
        put("shop/.env", f'# Keys\nexport A={TOKEN} # live\nB = "two\nlines\\n\\"${{A}}\\""\n'
                         "C='a # $b'\nD=\nE=a#b=c\nlower.case=ü ñ\nF=C:\\dir\nD=again\n")
        read = "import dotenv, json; print(json.dumps(dotenv.dotenv_values('.env')))"
        before = json.loads(bench.run(["/usr/bin/python3", "-c", read], cwd=HOME / "shop").stdout)
        self.assertEqual(len(before), 7)
        imported("shop/.env")
        given = sealing.facein("run", "--", "env", "-0", cwd=HOME / "shop").stdout
        after = dict(variable.split("=", 1) for variable in given.split("\0")[:-1])
        self.assertEqual({name: after.get(name) for name in before}, before)
        self.assert_nowhere()

    def recipe(self, name):
        page = (bench.CHECKOUT / "man/facein-secret-import.1").read_text()
        page = page.replace("\\e", "\\")
        return re.search(rf"(?s)\.Ss {re.escape(name)}\n.*?\.Bd[^\n]*\n(.*?)\.Ed", page)[1]

    def test_the_recipe_for_netrc(self):
        server = token_servers.Git(f"alice:{TOKEN}")
        put(".netrc", f"machine 127.0.0.1\n\tlogin alice\n\tpassword {TOKEN}\n")
        script = self.recipe(".netrc").replace("https://example.com/", f"{server.url}/HEAD")
        bench.run(["bash", "-ec", script], user="alice", env=bench.askpass())
        self.assertEqual(server.logins, [server.login])
        self.assert_nowhere()

    def test_the_recipe_for_npmrc(self):
        server = token_servers.Npm()
        put(".npmrc", f"registry=http://{server.host}/\nupdate-notifier=false\n"
                      f"//{server.host}/:_authToken={TOKEN}\n")
        put("package/package.json", '{"name": "sample", "version": "1.0.0"}')
        bench.run(["bash", "-ec", self.recipe(".npmrc").replace("REGISTRY", server.host)],
                  user="alice", cwd=HOME / "package", env=bench.askpass(), input=f"{TOKEN}\n",
                  timeout=100)
        self.assertEqual(server.logins, [f"Bearer {TOKEN}"])
        self.assert_nowhere()


ON_DEBIAN_12 = Path("/etc/debian_version").read_text().startswith(("12", "bookworm"))
bench.main(packages=["tokens", "docker" if ON_DEBIAN_12 else "docker-cli",
                     *([] if Path("/usr/bin/npm").exists() else ["npm"])])
