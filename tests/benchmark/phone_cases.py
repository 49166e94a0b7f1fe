"""The cases of route web: a real ntfy with TLS on loopback, and the scripted phone or Chromium."""

import gzip
import re
import statistics
import subprocess
import time

import bench
import by_phone
import crowd
from bench import local, web
from bench.browser import Browser
from bench.phone import LINK, Link, Phone
from measure import row

WAITING = 200
NOTE_THE_ANSWER = """{
    const get = navigator.credentials.get.bind(navigator.credentials);
    navigator.credentials.get = (options) =>
        get(options).finally(() => { window.answeredAt = Date.now(); });
}"""


def prepare():
    relay, phone = web.Relay(), Phone()
    by_phone.prepare_host(relay.url)
    return relay, phone


def start(user):
    return subprocess.Popen(["pamdrive", "login", user], stdin=subprocess.DEVNULL,
                            stdout=subprocess.PIPE, text=True, start_new_session=True)


def first_line(driver, pattern):
    return next((line for line in driver.stdout if re.search(pattern, line)), "")


def delays(rounds):
    relay, phone = prepare()
    bench.write(local.REGISTRY, phone.line)
    local.use("routes=web qr=always", "login")
    to_link, to_success = [], []
    for _ in range(1 + max(1, rounds // 4)):
        began = time.perf_counter()
        with start("alice") as driver:
            shown = first_line(driver, LINK)
            to_link.append(time.perf_counter() - began)
            link = Link(shown, relay)
            sealed = link.seal(phone.reply(link.request))
            began = time.perf_counter()
            relay.post(link.reply_topic, sealed)
            if first_line(driver, "^result:") != "result: PAM_SUCCESS\n":
                raise RuntimeError("the phone's approval did not admit")
            to_success.append(time.perf_counter() - began)
    met = []
    for name, times, goal in (("web; start to QR code and link", to_link, 150),
                              ("web; reply posted to success", to_success, 300)):
        median = statistics.median(times[1:]) * 1000
        met.append(row(name, f"{median:.1f} ms", "", median, goal, "ms"))
    return all(met)


def in_the_browser(rounds):
    """Each round loads the page anew, so its script is as cold as on a phone."""
    prepare()
    site = web.Site()
    bench.run(["facein", "page", site.directory])
    phone = Browser()
    enrolling = bench.spawn("facein enroll alice --web")
    code, _ = phone.enrol(enrolling.expect(LINK)[0])
    enrolling.answer("Six-digit code", code).wait()
    local.use("routes=web", "login")
    times = []
    for _ in range(1 + max(1, rounds // 4)):
        with start("alice") as driver:
            phone.open(re.search(LINK, first_line(driver, LINK))[0], "Approve this login?")
            phone.evaluate(NOTE_THE_ANSWER)
            phone.tap("Approve")
            if first_line(driver, "^result:") != "result: PAM_SUCCESS\n":
                raise RuntimeError("the page's approval did not admit")
            times.append(time.time() * 1000 - phone.evaluate("answeredAt"))
    median = statistics.median(times[1:])
    size = sum(len(gzip.compress(file.read_bytes())) for file in site.directory.iterdir()) / 1000
    return all([row("web; passkey's answer to success", f"{median:.1f} ms", "", median, 300, "ms"),
                row("web; the page's files, gzipped", f"{size:.1f} KB", "", size, 60, "KB")])


def many_waiting(_rounds):
    """Each request is another user's, as one user may have only one. All wait before any reply."""
    relay, phone = prepare()
    local.use("routes=web web_timeout=600", "login")
    waiting = []
    for name in crowd.add(WAITING):
        bench.write(local.USERS / name, phone.line)
        driver = start(name)
        waiting.append((driver, Link(first_line(driver, LINK), relay)))
    if len(by_phone.couriers()) != WAITING:
        raise RuntimeError("the requests did not all wait at once")
    replies = [(link.reply_topic, link.seal(phone.reply(link.request))) for _, link in waiting]
    began = time.perf_counter()
    for reply in replies:
        relay.post(*reply)
    admitted = sum("result: PAM_SUCCESS" in driver.communicate()[0] for driver, _ in waiting)
    return row(f"web; {WAITING} requests waiting at once", f"{admitted} admitted",
               f"in {time.perf_counter() - began:.1f} s", WAITING - admitted, 0, "lost")
