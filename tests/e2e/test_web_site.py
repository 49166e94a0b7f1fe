# labels: sanitize
"""facein page, and the doctor's check of what was published."""

import json
import os
from pathlib import Path

import bench
from bench import local, web

FILES = ["index.html", "licences.txt", "page.css", "page.js"]
CONFIGURATION = "/etc/security/facein.conf"
SITE = Path("/home/alice/site")


def page(*arguments, **options):
    return bench.run(["facein", "page", *arguments], user="alice", check=False, **options)


def contents():
    return {path.name: path.read_bytes() for path in SITE.iterdir()}


class Page(bench.Test):
    def assert_fails(self, done, saying, status=1):
        self.assertEqual(done.status, status, done)
        self.assertIn(saying, done.stderr)

    def test_it_writes_the_relay_into_a_readable_site(self):
        bench.run(["sh", "-c", "umask 077; facein page --relay ' HTTPS://Ntfy.Example:443/a/' site"],
                  user="alice")
        self.assertEqual(sorted(contents()), FILES)
        self.assertEqual([path.stat().st_mode & 0o777 for path in (SITE, *SITE.iterdir())],
                         [0o755] + [0o644] * len(FILES))
        for text in ("default-src 'none'", "connect-src https://ntfy.example;",
                     'content="https://ntfy.example/a"'):
            self.assertIn(text.encode(), contents()["index.html"])
        self.assertEqual(contents()["licences.txt"].count(b"The MIT License"), 3)

        bench.write(SITE / "page.js", "of an earlier release", owner="alice")
        bench.write(SITE / "CNAME", "kept")
        bench.write(CONFIGURATION, f"relay={web.RELAY}\n")
        self.assertEqual(page(SITE).status, 0)
        self.assertIn(f"connect-src {web.RELAY};".encode(), contents()["index.html"])
        self.assertEqual(contents()["page.js"], Path("/usr/share/facein/page/page.js").read_bytes())
        self.assertEqual(contents()["CNAME"], b"kept")
        self.assertIn("will not reach", page("--relay", "https://other.example", SITE).stderr)

    def test_bad_input_loses_nothing(self):
        self.assert_fails(page(SITE), "--relay https://", status=2)
        bench.write(CONFIGURATION, f"page={web.PAGE}\n")
        for relay, saying in {
            "ntfy.example": "must start with https://",
            "http://ntfy.example": "http is for loopback",
            'https://a.example/"><script>': "is not of the form",
            "https://a.example; script-src *": "is not of the form",
            "https://[::1]": "IPv6",
            web.PAGE: "own host name",
        }.items():
            self.assert_fails(page("--relay", relay, SITE), saying)
        self.assertFalse(SITE.exists())
        for directory, saying in {"/etc/site": "cannot make", "": "cannot make",
                                  "x/" * 300: "at most", "/etc/passwd": "/etc/passwd"}.items():
            self.assert_fails(page("--relay", web.RELAY, directory), saying)

        bench.run(["mkdir", SITE], user="alice")
        for name in ("index.html", "page.js"):
            own = bench.write(SITE / name, "mine", owner="alice")
            self.assert_fails(page("--relay", web.RELAY, SITE), "would be lost")
            self.assertEqual(contents(), {name: b"mine"})
            own.unlink()

        os.unlink("/usr/share/facein/page/page.js")
        self.assert_fails(page("--relay", web.RELAY, SITE), "install libpam-facein-web")


class Doctor(bench.Test):
    time_limit = 300

    def assert_finds(self, **expected):
        report = json.loads(bench.run("facein doctor --json", check=False, timeout=120).stdout)
        found = {each["check"].replace("-", "_"): each["message"] for each in report["findings"]
                 if each["check"].startswith("web-") or each["id"] == "unchecked:web"}
        self.assertCountEqual(found, expected, found)
        for check, saying in expected.items():
            self.assertIn(saying, found[check])

    def test_the_page_the_relay_and_the_path(self):
        relay, site = web.Relay(), web.Site()
        published = site.directory / "a"
        bench.write(CONFIGURATION, f"page={site.url}a/\nrelay={relay.url}\n")
        self.assert_finds(unchecked="no account facein-courier")
        bench.add_user("facein-courier", system=True)
        self.assert_finds(web_page="HTTP status 404")
        bench.run(["facein", "page", published])
        local.use("routes=web")
        relay.restart(**web.BATCHING)
        self.assert_finds()
        relay.restart()

        for name in ("index.html", "page.js", "page.css"):
            genuine = (published / name).read_bytes()
            (published / name).write_bytes(genuine[:-2] + b" \n")
            self.assert_finds(web_changed=f"/a/{name.replace('index.html', '')} is not")
            (published / name).write_bytes(genuine)

        bench.write("/etc/sudoers.d/path", "Defaults:alice !secure_path\n", mode=0o440)
        relay.restart(cache_duration=0)
        bench.write(CONFIGURATION, f"page={site.url}a\nrelay={relay.url}\n")
        self.assert_finds(web_page=f"redirects to {site.url}a/", web_relay="keeps no messages",
                          web_path="secure_path")

        os.unlink("/etc/sudoers.d/path")
        bench.write(web.SYSTEM_AUTHORITIES, web.certificate("stranger").read_text())
        self.assert_finds(web_page="certificate", web_relay="certificate")


bench.main(packages=["ntfy"])
