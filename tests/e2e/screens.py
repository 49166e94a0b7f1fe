"""What every screen of the phone's page must satisfy, in light and dark, down to a small phone."""

import os

from bench.browser import HEIGHT, WIDTH
from root.image import DEFAULT_BUILD

SCREENSHOTS = os.environ.get("FACEIN_SCREENSHOTS") and DEFAULT_BUILD.resolve() / "screenshots"

# The lowest contrast of any text with what is behind it, as WCAG 2 defines it.
_CONTRAST = """{
    const channels = (colour) => colour.match(/[\\d.]+/g).map(Number);
    const luminance = (colour) => channels(colour).slice(0, 3)
        .map((value) => value / 255)
        .map((value) => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4)
        .reduce((sum, value, index) => sum + value * [0.2126, 0.7152, 0.0722][index], 0);
    const behind = (each) => {
        const colour = getComputedStyle(each).backgroundColor;
        return channels(colour)[3] === 0 ? behind(each.parentElement) : colour;
    };
    Math.min(...Array.from(document.querySelectorAll("body *"), (each) => {
        const pair = [getComputedStyle(each).color, behind(each)].map(luminance);
        return (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
    }))
}"""
_LAYOUT = """{
    const boxes = (selector) =>
        Array.from(document.querySelectorAll(selector), (each) => each.getBoundingClientRect());
    ({
        right: Math.max(...boxes("body *").map((box) => box.right)),
        end: Math.max(...boxes("main > :not(.footer)").map((box) => box.bottom)),
        buttons: boxes("button").map(({ top, width, height }) => [top, Math.min(width, height)]),
    })
}"""


def spoken(browser):
    """(role, name) of what a screen reader meets."""
    nodes = browser.call("Accessibility.getFullAXTree")["nodes"]
    return [(node["role"]["value"], node.get("name", {}).get("value")) for node in nodes
            if not node["ignored"]]


def examine(test, browser, name):
    for label in browser.texts("button"):
        browser.wait_for(label, "button:enabled")
    backgrounds = set()
    for scheme in ("dark", "light"):
        browser.set_scheme(scheme)
        test.assertGreaterEqual(browser.evaluate(_CONTRAST), 4.5, scheme)
        backgrounds.add(browser.evaluate("getComputedStyle(document.body).backgroundColor"))
        if SCREENSHOTS:
            browser.screenshot(SCREENSHOTS / f"{name}-{scheme}.png")
    test.assertEqual(len(backgrounds), 2)

    browser.resize(320, 568)
    layout = browser.evaluate(_LAYOUT)
    browser.resize(WIDTH, HEIGHT)
    test.assertLessEqual(layout["right"], 320)
    for top, size in layout["buttons"]:
        test.assertGreaterEqual(top, layout["end"])
        test.assertGreaterEqual(size, 48)

    (title,), heard = browser.texts("h1"), spoken(browser)
    test.assertIn(("RootWebArea", f"{title} – FaceIn"), heard)
    test.assertIn(("heading", title), heard)
    test.assertEqual([name for role, name in heard if role == "button"], browser.texts("button"))
