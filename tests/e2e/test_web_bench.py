"""The bench's relay and web host are what the tests of route web take them for."""

import ssl
import urllib.request

import bench
from bench import web


def fetch(url, body=None):
    trust = ssl.create_default_context(cafile=web.SYSTEM_AUTHORITIES)
    with urllib.request.urlopen(url, body, context=trust) as response:
        return response.read()


class Bench(bench.Test):
    def test_both_servers_have_verified_tls(self):
        relay, site = web.Relay(), web.Site()
        fetch(f"{relay.url}/topic", b"first")
        relay.post("topic", "second")
        self.assertEqual(relay.messages("topic"), ["first", "second"])
        bench.write(site.directory / "index.html", "hello")
        self.assertEqual(fetch(site.url), b"hello")


bench.main(packages=["ntfy"], install=False)
