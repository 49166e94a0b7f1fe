# labels: sanitize
"""Whatever a relay does, it admits nobody, and the next route serves after a bounded delay."""

import http.server
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import bench
import by_phone
from bench import local, web


class Misbehaving(http.server.BaseHTTPRequestHandler):
    """The first part of the path names the fault."""

    paths = []

    def log_message(self, *_):
        pass

    def begin(self, status):
        self.paths.append(self.path)
        self.send_response(status)
        self.send_header("Location", "/followed")
        self.end_headers()

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        statuses = {"redirects": 307, "breaks": 500, "stumbles": 200 if self.path in self.paths else 500}
        self.begin(statuses.get(self.path.split("/")[1], 200))

    def do_GET(self):
        fault, count = self.path.split("/")[1], 0
        self.begin(429 if fault == "limits" else 200)
        try:
            while fault in ("lines", "endless"):
                count += 1
                self.wfile.write(b"%064d\n" % count if fault == "lines" else b"\x1b" * 4096)
            self.wfile.write(b"\n")
        except OSError:
            pass


class Relay(by_phone.Test):
    def test_a_faulty_relay_gives_way_to_the_next_route(self):
        self.start(visitor_request_limit_burst=1)
        self.relay.post("spend", "the quota")
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Misbehaving)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        mock = f"http://127.0.0.1:{server.server_port}"
        silent = socket.create_server(("127.0.0.1", 0))
        closed = socket.socket()
        closed.bind(("127.0.0.1", 0))
        faults = {
            f"http://127.0.0.1:{closed.getsockname()[1]}": "connect",
            f"https://127.0.0.1:{silent.getsockname()[1]}": "not answer",
            f"https://{self.relay.address}": "certificate",
            self.relay.url: "HTTP 429",
            f"{mock}/redirects": "HTTP status 307",
            f"{mock}/breaks": "HTTP status 500",
            f"{mock}/limits": "HTTP 429",
            f"{mock}/lines": "junk",
            f"{mock}/endless": "junk",
            f"{mock}/hangs-up web_timeout=5": "no phone answered",
            f"{mock}/stumbles web_timeout=5": "no phone answered",
        }
        attempts = []
        for number, relay in enumerate(faults):
            name = f"user{number}"
            bench.add_user(name)
            bench.write(local.USERS / name, self.phone.line)
            local.use(f"routes=web,paste relay={relay}", name)
            attempts.append(bench.start_authentication(name, name, answers=[""]))
        with ThreadPoolExecutor(len(attempts)) as pool:
            list(pool.map(bench.Process.wait, attempts))
        for attempt, cause in zip(attempts, faults.values()):
            self.assertEqual(attempt.code, "PAM_AUTHINFO_UNAVAIL", attempt)
            self.assertRegex(attempt.text, rf"going on without the phone: .*{cause}.*\nFACEIN-C:")
            self.assertNotIn("\x1b", attempt.text)
        self.assertCountEqual([audit["reason"] for audit in local.audits()],
                              ["relay-down"] * 9 + ["no-answer"] * 2)
        self.assertNotIn("/followed", Misbehaving.paths)
        self.assertEqual(by_phone.couriers(), [])

    def test_a_relay_that_comes_back_still_serves_and_a_stranger_s_certificate_does_not(self):
        self.start()
        local.use("routes=web", "login")
        attempt = bench.start_authentication("login")
        link = self.link_of(attempt)
        request = self.relay.messages(link.topic)[0]
        courier, = by_phone.couriers()
        # The stream is open once the courier has passed a line on.
        written = (courier / "io").read_text().split("\n")[1]
        self.relay.post(link.reply_topic, "junk")
        bench.wait_until(lambda: (courier / "io").read_text().split("\n")[1] != written)
        self.relay.kill()
        self.relay.start()
        self.relay.post(link.topic, request)
        self.phone.approve(link)
        self.assert_outcome(attempt.wait(), "PAM_SUCCESS", "verified")

        bench.write(web.SYSTEM_AUTHORITIES, web.certificate("other-authority").read_text())
        attempt = bench.authenticate("login", env={
            "SSL_CERT_FILE": web.CERTIFICATES / "web-authority.pem"})
        self.assert_outcome(attempt, "PAM_AUTHINFO_UNAVAIL", "relay-down")
        self.assertIn("certificate", attempt.text)

        for service, settings, saying in [
            ("polkit-1", "", "not for lock screens"),
            ("swaylock", "", "not for lock screens"),
            ("login", f"relay={web.PAGE}ntfy", "one origin"),
            ("login", "page=https://other.example.com/", "no passkey"),
        ]:
            self.assert_outcome(local.login(f"routes=web {settings}", service=service),
                                "PAM_AUTHINFO_UNAVAIL", "no-route")
            self.assertIn(saying, local.audits()[-1]["detail"])


bench.main(packages=["ntfy"])
