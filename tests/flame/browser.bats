#!/usr/bin/env bats
# The graphs in Chromium. It is slow to start, so one browser runs all of checks.py first.

load ../helpers
load ../profile/profile
load flame

setup_file() {
	command -v chromium >/dev/null || return 0
	cd "$BATS_FILE_TMPDIR" || return
	shop_capture shop.data
	odd_capture odd.data
	two_builds
	LOST=2 folded_capture long.data cpu-clock <<END
app;main 500000000
app;main;ns::Table<$(printf 'std::pair<int, long>, %.0s' {1..60})int>::find 750000000
END
	folded_capture tall.data <<END
app;$(seq -s ';' 60) 100000
app;$(seq -s ';' 90);rare 1
END
	"$PERFFS" cat tall.data profile/flamegraph.svg >tall.svg
	"$PERFFS" cat shop.data events/cycles/flamegraph.svg >shop.svg
	"$PERFFS" cat odd.data profile/flamegraph.svg >odd.svg
	"$PERFFS" cat long.data events/cpu-clock/flamegraph.svg >long.svg
	"$PERFFS" cat -o base=base.data now.data events/cycles/diff.svg >diff.svg
	sed -E 's/<g class="(user|kernel)[0-9]/& inlined/' shop.svg >inlined.svg
	PYTHONDONTWRITEBYTECODE=1 timeout 280 /usr/bin/python3 -S "$TESTS/flame/checks.py" 3>&-
}

passed() {
	command -v chromium >/dev/null || skip "chromium is not installed"
	assert_text "$BATS_FILE_TMPDIR/$1.result" <<<ok
}

@test "a flame graph shows details on hover, and zooms on a click" {
	passed hover_and_zoom
}

@test "a search for [unknown] finds that frame, and is no character class" {
	passed brackets
}

@test "a search says whether it was read as text or as an expression, and in which case" {
	passed readings
}

@test "reloading and a link give the same zoom and search, and Back undoes a zoom" {
	passed address
}

@test "labels are readable in both themes, also while zooming and searching" {
	passed dark
}

@test "in a narrow window nothing overlaps or is cut" {
	passed narrow
}

@test "one click or key copies a long name whole" {
	passed copy
}

@test "on a phone, a tap zooms and shows the details" {
	passed touch
}

@test "the keyboard alone moves, zooms, copies and searches" {
	passed keyboard
}

@test "a weight has its unit" {
	passed units
}

@test "the bottom-up view shows who calls a function" {
	passed bottom_up
}

@test "a tall graph shows its base, and scrolls to a match that was too narrow to see" {
	passed tall
}

@test "a diff marks changes without colour, finds what is gone, and can compare weights" {
	passed diff
}

@test "without its script, a graph has the same heading and colours" {
	passed without_script
}

@test "markup in a name or in a link stays text" {
	passed markup
}
