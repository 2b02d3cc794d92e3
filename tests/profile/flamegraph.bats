#!/usr/bin/env bats
# flamegraph.svg as a document, and in a browser.

load ../helpers
load profile

boxes_of() {
	/usr/bin/python3 -S "$TESTS/profile/flamegraph.py" "$1"
}

# in_browser SVG <<'PY': runs a script with the open `page`; see browser.py.
in_browser() {
	command -v chromium >/dev/null || skip "chromium is not installed"
	PYTHONPATH=$TESTS/profile PYTHONDONTWRITEBYTECODE=1 timeout 120 /usr/bin/python3 -S -c '
import sys, browser
def box(name):
    return f"[...document.querySelectorAll(\"#boxes text\")].find(text => text.textContent == {name!r}).previousSibling"
def shown(selector="#boxes g:not(.hidden)"):
    return page.value(f"[...document.querySelectorAll({selector!r})].map(element => element.textContent)")
with browser.Page(sys.argv[1]) as page:
    exec(sys.stdin.read())' "$1" 3>&-
}

@test "a flame graph has a box for each call path, as wide as its weight" {
	shop_capture perf.data
	mount_perffs perf.data
	boxes_of "$MNT/events/cycles/flamegraph.svg" >boxes
	assert_text boxes <<'END'
0 0 200 thread all
1 0 190 thread shop
2 0 190 user main
3 0 160 user parse
4 140 20 kernel do_syscall
5 140 20 kernel vfs_read
3 160 30 user walk
4 160 30 user walk
5 160 30 user walk
1 190 10 thread worker
2 190 10 unknown [unknown]
3 190 10 user serve
4 190 10 unknown [unknown]
END
	assert_equal "$(grep -oE '(https?:|href|url\(|@import)[^"]*' "$MNT/events/cycles/flamegraph.svg" | sort -u | xargs)" \
		"http://www.w3.org/1999/xhtml http://www.w3.org/2000/svg"
}

@test "a flame graph keeps its widest boxes, and says how many it left out" {
	build_capture perf.data <<'PY'
from builder import profile
c.event("cycles", sample_type=profile.WITH_CHAINS)
names = [f"f{n}" for n in range(200)]
app = profile.Program(c, "/app", names).map(7, 0x1000)
for n in range(24000):
    profile.sample(c, 7, 2, app.chain(names[n // 200], names[n % 200]), period=1 + n * 7919 % 24000)
profile.sample(c, 7, 2, app.chain(*["f199"] * 1000), period=10 ** 6)
PY
	mount_perffs perf.data
	boxes_of "$MNT/events/cycles/flamegraph.svg" >boxes
	assert_equal "$(wc -l <boxes)" 10001
	assert_equal "$(sort -n -k 3 boxes | awk 'NR == 1 { print $3 }')" $((24000 - (10000 - 1 - 120 - 399) + 1))
	assert_match "$MNT/events/cycles/flamegraph.svg" "; $((1 + 120 + 24000 + 1000 - 10000)) boxes are too narrow or too deep"
}

@test "of boxes that are equally wide, a flame graph keeps the callers" {
	build_capture perf.data <<'PY'
c.event("cycles", sample_type="ip tid")
for pid in range(1, 12001):
    c.sample(ip=1, pid=pid)
PY
	mount_perffs perf.data
	boxes_of "$MNT/events/cycles/flamegraph.svg" >boxes
	assert_equal "$(wc -l <boxes)" 10001
	run ! grep -q unknown boxes
}

@test "in a browser, a flame graph shows details on hover, zooms on a click and searches" {
	shop_capture perf.data
	mount_perffs perf.data
	in_browser "$MNT/events/cycles/flamegraph.svg" <<'PY'
page.point_at(box("parse"))
assert shown("#tip:not(.hidden) *") == ["parse", "160 · 80.00% of all · 84.21% of its caller"]
page.click(box("walk"))
assert shown() == ["all", "shop", "main", "walk", "walk", "walk"]
assert page.value(box("walk") + ".getBoundingClientRect().width") > 1100
page.click("document.getElementById('reset')")
assert len(shown()) == 13
page.press(*"/^(WALK|vfs)".lower())
assert shown(".match") == ["vfs_read", "walk", "walk", "walk"]
assert shown("#matched") == ["25.00% matched"]
page.press("Escape")
assert shown(".match") == []
PY
}

@test "markup in a name stays text, in the document and in a browser" {
	odd_capture perf.data
	mount_perffs perf.data
	boxes_of "$MNT"/events/*/flamegraph.svg >boxes
	assert_line boxes '1 0 3 thread </text><script>' '5 0 3 user \"quoted\" ]]> &amp\x3b'
	in_browser "$MNT"/events/*/flamegraph.svg <<'PY'
page.click(box("</text><script>"))
page.point_at(box("all"))
page.point_at(box("</text><script>"))
assert shown("#tip b") == ["</text><script>"]
assert len(shown("script")) == 1
page.press(*"/operator,(")
assert shown(".match") == ["v<int>::operator,(é)"]
PY
}
