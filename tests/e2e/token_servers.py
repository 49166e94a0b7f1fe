"""Servers on the loopback address that git, aws, docker and npm take for the real ones.

Each notes in .logins the credentials that it was given.
"""

import base64
import hashlib
import hmac
import http.server
import json
import re
import subprocess
import threading


class Server(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.logins = []
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, headers, reply = self.server.answer(self, body)
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(reply)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply)

    do_HEAD = do_POST = do_PUT = do_GET

    def log_message(self, *_):
        pass


class Git(Server):
    """git's own http-backend over a new repository at .url, for one user and password."""

    def __init__(self, login):
        super().__init__()
        self.login, self.url = login, f"http://{self.host}/project.git"
        self.root = f"/srv/git-{self.server_port}"
        subprocess.run(["git", "init", "-q", "--bare", f"{self.root}/project.git"], check=True)

    def answer(self, request, body):
        given = base64.b64decode(request.headers.get("Authorization", "Basic ")[6:]).decode()
        self.logins += [given] if given else []
        if given != self.login:
            return 401, {"WWW-Authenticate": 'Basic realm="git"'}, b""
        path, _, query = request.path.partition("?")
        reply = subprocess.check_output(["git", "http-backend"], input=body, env={
            "PATH": "/usr/bin", "GIT_PROJECT_ROOT": self.root, "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "user", "REQUEST_METHOD": request.command, "PATH_INFO": path,
            "QUERY_STRING": query, "CONTENT_TYPE": request.headers.get("Content-Type", "")})
        head, _, content = reply.partition(b"\r\n\r\n")
        return 200, dict(line.split(": ", 1) for line in head.decode().splitlines()), content


class Aws(Server):
    """Lists a bucket in three pages, for requests that the secret key has signed."""

    def __init__(self, secret):
        super().__init__()
        self.secret = secret

    def _signed(self, request, scope, names, signature):
        path, _, query = request.path.partition("?")
        canonical = "\n".join([
            request.command, path, "&".join(sorted(query.split("&"))),
            *(f"{name}:{request.headers[name]}" for name in names.split(";")), "", names,
            request.headers["X-Amz-Content-SHA256"]])
        key = f"AWS4{self.secret}".encode()
        for part in (*scope.split("/"), "\n".join([
                "AWS4-HMAC-SHA256", request.headers["X-Amz-Date"], scope,
                hashlib.sha256(canonical.encode()).hexdigest()])):
            key = hmac.digest(key, part.encode(), "sha256")
        return key.hex() == signature

    def answer(self, request, _):
        key_id, *rest = re.search(r"Credential=(\w+)/(\S+), SignedHeaders=(\S+), Signature=(\w+)",
                                  request.headers["Authorization"]).groups()
        if not self._signed(request, *rest):
            return 403, {}, b""
        self.logins.append((key_id, request.headers["X-Amz-Security-Token"]))
        more = len(self.logins) % 3 != 0
        token = f"<NextContinuationToken>{len(self.logins)}</NextContinuationToken>" if more else ""
        return 200, {}, (f"<ListBucketResult><IsTruncated>{str(more).lower()}</IsTruncated>{token}"
                         "</ListBucketResult>").encode()


class Docker(Server):
    """A daemon that pulls nothing, and accepts every login."""

    def answer(self, request, _):
        reply = {"Status": "Login Succeeded", "IndexServerAddress": "https://index.docker.io/v1/"}
        if "/images/create" in request.path:
            encoded = request.headers.get("X-Registry-Auth") or "e30="
            login = json.loads(base64.urlsafe_b64decode(encoded))
            self.logins.append(login.get("identitytoken") or login.get("password"))
            reply = {"status": "pulled"}
        headers = {"Content-Type": "application/json", "Api-Version": "1.44"}
        return 200, headers, json.dumps(reply).encode()


class Npm(Server):
    """A registry that has no package, and accepts every one."""

    def answer(self, request, _):
        if request.command != "PUT":
            return 404, {"Content-Type": "application/json"}, b"{}"
        self.logins.append(request.headers["Authorization"])
        return 200, {"Content-Type": "application/json"}, b"{}"
