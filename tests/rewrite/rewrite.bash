# Shared by the tests of rewriting and export: `load rewrite`, after `load helpers`.

# build_pair [ARG...] <<'PY': builds the script as `before`, as `capture`, and as `expected`.
# In the script, edit(OLD, NEW) is OLD for the first two, and NEW for the last.
build_pair() {
	local script
	script=$(cat)
	rm -rf before capture expected
	build_capture before "$@" <<<"edit = lambda old, new: old"$'\n'"$script"
	build_capture expected "$@" <<<"edit = lambda old, new: new"$'\n'"$script"
	cp -R before capture
}

# save FILE <<'END': saves the text into `capture`, with the report in `report`.
save() {
	"$PERFFS" write -o nobackup capture "$1" >report 2>&1 || fail "the save failed:" "$(cat report)"
}

# save_with_sed FILE SCRIPT
save_with_sed() {
	local text
	text=$("$PERFFS" cat capture "$1") || return
	sed -E "$2" <<<"$text" | save "$1"
}

# append_lines FILE LINE...
append_lines() {
	local text
	text=$("$PERFFS" cat capture "$1")
	printf '%s\n' "$text" "${@:2}" | save "$1"
}

# Byte for byte.
assert_expected() {
	diff -r capture expected
}

# For compressed captures, whose bytes depend on the compressor.
assert_decodes_as_expected() {
	local name
	for name in capture expected; do
		"$PERFFS" cat "$name" export/perf.data >"$name.export" || return
		"$PERFFS" cat "$name" problems >"$name.problems" || return
	done
	cmp capture.export expected.export || return
	assert_equal "$(wc -l <capture.problems)" "$(wc -l <expected.problems)"
}

# assert_file NAME <<'END': a file in the tree of `capture` is this text.
assert_file() {
	assert_prints "$PERFFS" cat capture "$1"
}

# refuses FILE REGEX <<'END': saving the text fails for that reason, and changes nothing.
refuses() {
	assert_refusal 1 "$2" "$PERFFS" write capture "$1"
	diff -r capture before
	[[ ! -e capture.orig ]]
}

# stored CAPTURE EXPRESSION: prints a Python expression over `f`, a builder.stored.StoredFile.
stored() {
	PYTHONPATH=$TESTS /usr/bin/python3 -BS -c "from builder.stored import StoredFile; f = StoredFile('$1'); print($2)"
}

# perf_samples CAPTURE: how many samples perf finds.
perf_samples() {
	perf report -f --stats -i "$1" | awk '/SAMPLE events/ { print $3; exit }'
}
