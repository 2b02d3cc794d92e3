"""checks.py: tries the graphs that browser.bats made, all in one browser, and writes NAME.result for each check."""

import json
import traceback
from pathlib import Path

from browser import CONTROL, Page

CHECKS = []
LONG_NAME = "ns::Table<" + "std::pair<int, long>, " * 60 + "int>::find"


def check(function):
    CHECKS.append(function)


def same(actual, expected):
    assert actual == expected, f"expected {expected!r}, got {actual!r}"


def the(selector):
    return f"document.querySelector({json.dumps(selector)})"


def every(selector):
    return f"[...document.querySelectorAll({json.dumps(selector)})]"


def box(label):
    return f"{every('#boxes text')}.find(text => text.textContent.startsWith({json.dumps(label)})).previousSibling"


def shown(selector="#boxes text"):
    return page.value(f"{every(selector)}.filter(element => element.checkVisibility()).map(element => element.textContent)")


def place_of(element):
    return page.value(f"{element}.getBoundingClientRect().toJSON()")


def search(query):
    page.press("f", modifiers=CONTROL)
    page.call("Input.insertText", text=query)
    return shown("#matched")[0]


def clipboard():
    page.wait_until(f"{the('#copy')}.textContent == 'Copied'")
    return page.value("navigator.clipboard.readText()")


def contrast(first, second):
    """As WCAG defines it, of two colours with channels from 0 to 255."""
    def luminance(colour):
        linear = [c / 255 / 12.92 if c <= 10 else ((c / 255 + 0.055) / 1.055) ** 2.4 for c in colour]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05
    return max(luminance(first), luminance(second)) / min(luminance(first), luminance(second))


def painted_labels():
    """Each label with the colours of its letters and its box, as they come out on the page's background."""
    return page.value("""(() => {
        const canvas = new OffscreenCanvas(1, 1).getContext("2d");
        const paint = (colour, alpha) => {
            Object.assign(canvas, { fillStyle: colour, globalAlpha: alpha }).fillRect(0, 0, 1, 1);
            return [...canvas.getImageData(0, 0, 1, 1).data].slice(0, 3);
        };
        const add = (element, style = getComputedStyle(element)) => paint(style.fill == "currentcolor" ? style.color : style.fill,
            style.fillOpacity * style.opacity * getComputedStyle(element.parentNode).opacity);
        return [...document.querySelectorAll("#boxes text")].map(text => {
            paint(getComputedStyle(document.documentElement).backgroundColor, 1);
            return [text.textContent, add(text.previousSibling), add(text)];
        });
    })()""")


@check
def hover_and_zoom():
    page.open("shop.svg")
    page.point_at(box("parse"))
    same(shown("#tip *"), ["parse", "160 cycles · 80.00% of all · 84.21% of its caller"])
    page.click(box("walk"))
    same(shown(), ["all", "shop", "main", "walk", "walk", "walk"])
    assert place_of(box("walk"))["width"] > 1100
    page.click(the("#reset"))
    same(len(shown("#boxes g")), 13)
    same(shown("#reset"), [])


@check
def brackets():
    page.open("shop.svg")
    same(search("[unknown]"), "5.00% matched as text, in any case")
    assert "[unknown]".startswith(shown(".match")[0].rstrip("…"))
    same(search(" [unknown] "), "5.00% matched as text, in any case")
    same(search("[vdso]"), "Nothing matched as text, in any case")


@check
def readings():
    page.open("shop.svg")
    same(search("^(walk|vfs)"), "25.00% matched as a regular expression, in any case")
    same(shown(".match"), ["vfs_read", "walk", "walk", "walk"])
    same(search("^(WALK|vfs)"), "10.00% matched as a regular expression, in this case")
    same(search("WALK"), "15.00% matched as text, in any case")
    same(search("walk("), "Nothing matched as text (not a valid regular expression), in any case")
    same(search("all"), "10.00% matched as text, in any case")
    page.press("Escape")
    same(shown(".match") + shown("#matched"), [""])
    page.open("odd.svg")
    same(search("operator,("), "75.00% matched as text, in any case")
    same(search("OPERATOR,(É"), "75.00% matched as text, in any case")


@check
def address():
    def view():
        return shown(), shown(".match"), page.value(f"{the('#search')}.value")

    page.open("shop.svg")
    search("vfs_r & #%|vfs")
    whole = view()
    page.click(box("parse"))
    zoomed = view()
    same(zoomed[:2], (["all", "shop", "main", "parse", "do_syscall", "vfs_read"], ["vfs_read"]))
    link = page.value("location.href")
    page.load("Page.reload")
    same(view(), zoomed)
    page.value("history.back()")
    page.wait_until(f"{the('#reset')}.hidden")
    same(view(), whole)
    page.open(link)
    same(view(), zoomed)
    page.open(link.replace("parse", "another"))
    same(view(), whole)


@check
def dark():
    for graph in "shop.svg", "diff.svg", "inlined.svg":
        for is_dark in True, False:
            page.open(graph, dark=is_dark)
            labels = painted_labels()
            page.click(box("main"))
            labels += painted_labels()
            search("a")
            labels += painted_labels()
            assert len(labels) > 6
            same([label for label, *colours in labels if contrast(*colours) < 4.5], [])


@check
def narrow():
    page.open("long.svg")
    page.resize(320, 560)
    page.wait_until(f"{box('all')}.getBoundingClientRect().width < 320")
    search("table(")
    page.click(box("ns::"))
    page.point_at(box("main"))
    page.point_at(box("ns::"))
    same(shown("#tip b"), [LONG_NAME])
    names = "#heading #search #reset #invert #matched #lacks main #details #copy #legend #tip".split()
    parts = {name: place_of(the(name)) for name in names}
    for name, a in parts.items():
        assert 0 <= a["left"] < a["right"] <= 320 and 0 <= a["top"] < a["bottom"] <= 560, (name, a)
        assert page.value(f"(part => part.scrollWidth <= part.clientWidth)({the(name)})"), f"{name} is cut"
        for other, b in parts.items():
            apart = a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]
            assert apart or name == other or "#tip" in (name, other), f"{name} overlaps {other}"


@check
def copy():
    page.open("long.svg")
    page.click(box("ns::"))
    page.click(the("#copy"))
    same(clipboard(), LONG_NAME)
    page.point_at(box("main"))
    page.press("c")
    same(clipboard(), "main")


@check
def touch():
    page.open("shop.svg", width=390, height=700, phone=True)
    same(page.value("innerWidth"), 390)
    assert place_of(box("parse"))["height"] >= 24
    page.tap(box("parse"))
    page.wait_until(f"!{the('#reset')}.hidden")
    same(shown("#details *"), ["parse", "160 cycles · 80.00% of all · 84.21% of its caller"])
    same(shown("#tip"), [])


@check
def keyboard():
    page.open("shop.svg")
    page.press("ArrowUp", "ArrowUp", "ArrowUp", "ArrowRight")
    same(shown("#details *"), ["walk", "30 cycles · 15.00% of all · 15.79% of its caller"])
    page.press("Enter")
    same(shown(), ["all", "shop", "main", "walk", "walk", "walk"])
    page.press("ArrowDown", "c")
    same(clipboard(), "main")
    page.press(*"/serve", "Enter")
    same(shown("#details b") + shown(".selected"), ["serve", "serve"])
    page.press("Escape")
    same(len(shown("#boxes g")), 13)


@check
def units():
    page.open("long.svg")
    same(shown("#heading div"), ["cpu-clock", "1.25 s in 2 samples"])
    page.point_at(box("ns::"))
    same(shown("#tip span"), ["750 ms · 60.00% of all · 60.00% of its caller"])


@check
def bottom_up():
    page.open("shop.svg")
    page.click(the("#invert"))
    page.click(box("vfs_read"))
    same(shown(), ["all", "vfs_read", "do_syscall", "parse", "main"])
    assert place_of(box("do_syscall"))["top"] > place_of(box("vfs_read"))["top"]
    page.load("Page.reload")
    page.press("ArrowDown")
    same(shown("#details *"), ["do_syscall", "20 cycles · 10.00% of all · 100.00% of its callee"])
    page.press("b")
    same(len(shown("#boxes g")), 13)


@check
def tall():
    page.open("tall.svg")
    for action in lambda: None, lambda: search("rare"), lambda: page.click(the("#invert")):
        action()
        frame, base = place_of(the("main")), place_of(box("all"))
        assert frame["top"] <= base["top"] and base["bottom"] <= frame["bottom"], "the base is out of sight"
    page.press("b", *"/rare", "Enter")
    frame, found = place_of(the("main")), place_of(box("rare"))
    assert frame["top"] <= found["top"] and found["bottom"] <= frame["bottom"], "the match is out of sight"


@check
def diff():
    page.open("diff.svg")
    same(shown(), ["all", "main", "▲ added (new)", "▲ grew", "▼ removed (gone)", "▼ steady"])
    page.point_at(box("▼ steady"))
    same(shown("#tip span"), ["base 50 cycles (50.00%) · now 50 cycles (25.00%) · 1 × the weight"])
    same(search("removed"), "30.00% of base and 0.00% now matched as text, in any case")
    page.press("Enter")
    same(shown("#details *"), ["removed", "base 30 cycles (30.00%) · now 0 cycles (0.00%) · gone"])
    page.press("Escape")
    page.click(the("#by-weight"))
    page.load("Page.reload")
    same(shown()[:4] + shown()[-1:], ["▲ all", "▲ main", "▲ added (new)", "▲ grew", "steady"])


@check
def without_script():
    for graph in "shop.svg", "diff.svg":
        page.open(graph)
        drawn = shown("#heading div, #lacks div"), page.value(f"{every('#boxes g')}.map(group => group.classList[0])")
        page.open(graph, script=False)
        same((shown("#picture > text"), page.value(f"{every('#top-down g')}.map(group => group.classList[0])")), drawn)


@check
def markup():
    page.open("odd.svg")
    page.click(box("</text><script>"))
    page.point_at(box("all"))
    page.point_at(box("</text><script>"))
    same(shown("#tip b") + shown("#details b"), ["</text><script>"] * 2)
    page.open(page.value("location.href") + "&search=<script>")
    same(shown(".match"), ["</text><script>"])
    same(page.value(f"{every('script')}.length"), 1)


with Page() as page:
    for function in CHECKS:
        page.events.clear()
        try:
            function()
            same(page.seen("Runtime.exceptionThrown"), [])
            same([sent["request"]["url"] for sent in page.seen("Network.requestWillBeSent") if sent["type"] != "Document"], [])
            result = "ok\n"
        except AssertionError:
            result = traceback.format_exc()
        Path(f"{function.__name__}.result").write_text(result)
