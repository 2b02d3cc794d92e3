# Shared by symbols*.bats.

setup() {
	common_setup
	# perf's build-ID cache is in here, for perf and for perffs.
	export HOME=$BATS_TEST_TMPDIR/home
	unset PERF_BUILDID_DIR
	mkdir "$HOME"
}

# symbols_capture OUT [ARG...] <<'PY': build_capture, after begin(c) and with all of builder/symbols.py.
symbols_capture() {
	{
		echo 'from builder.symbols import *; begin(c)'
		cat
	} | build_capture "$@"
}

build_id_of() {
	readelf -n "$1" 2>/dev/null | awk '/Build ID/ { print $3 }'
}

# id_path FILE: ab/cdef...
id_path() {
	build_id_of "$1" | sed 's|^..|&/|'
}

# only_frames < SCRIPT: `symbol+offset (binary)` for each sample without a call chain.
only_frames() {
	sed -E "s/^.*: +[0-9a-f]+ //; s|$PWD/||"
}

# assert_frames <<'END': those of the mount, with paths relative to the test's folder.
assert_frames() {
	diff -u --label expected --label script.txt - <(only_frames <"$MNT/profile/script.txt")
}

# assert_names NAME...: the same, but only the symbols.
assert_names() {
	assert_equal "$(only_frames <"$MNT/profile/script.txt" | sed -E 's/(\+0x[0-9a-f]+)? \(.*//' | paste -s -d ' ')" "$*"
}

# assert_binary NAME STATUS [FOUND_AT]: its row of profile/binaries, with relative paths.
assert_binary() {
	local row
	row=$(sed "s|$PWD/||g" "$MNT/profile/binaries" | name=$1 awk -F '\t' '$5 == ENVIRON["name"] { print $1, $6 }')
	assert_equal "$row" "$2 ${3-}"
}

# dump_vdso: writes the running kernel's to ./vdso.
dump_vdso() {
	/usr/bin/python3 -S - >vdso <<-'PY'
		import ctypes, sys
		line = next(line for line in open("/proc/self/maps") if "[vdso]" in line)
		start, end = (int(word, 16) for word in line.split()[0].split("-"))
		sys.stdout.buffer.write(ctypes.string_at(start, end - start))
	PY
}

# assert_agrees_with_perf CAPTURE [PERF_OPTION...]: the mount's script.txt has the same words.
# perf 6.1 misnames some PLT entries, so those lines are left to the test that asks objdump.
# It also takes a return address at the start of a function for a call in it.
assert_agrees_with_perf() {
	command -v perf >/dev/null || skip "perf is not installed"
	grep -v ' (inlined)$' "$MNT/profile/script.txt" >ours.txt
	# perf reads a recorded vdso only from its cache.
	if dump_vdso; then
		install -D vdso "$HOME/.debug/.build-id/$(id_path vdso)/vdso"
	fi
	perf script --no-inline -i "$@" >perf.txt
	[[ -s perf.txt ]] || fail "perf printed nothing" || return
	{
		sed -n '/@plt+0x/=' ours.txt
		sed -n '/^\t.*+0x0 (/=' perf.txt
	} | sed 's/$/d/' >comparable.sed
	diff -ub --label perf --label script.txt <(sed -f comparable.sed perf.txt) <(sed -f comparable.sed ours.txt)
}

# sample_spin [NAME]: builds ./spin if it is missing, and writes spin.data, with a sample in hot() and in main().
sample_spin() {
	[[ -e spin ]] || compile_program spin
	symbols_capture spin.data "${1:-$PWD/spin}" <<-'PY'
		spin = Elf("spin").map(c, ARGS[0])
		hit(c, spin.at("hot", 4), spin.at("main", 4))
	PY
}

# assemble OUT [TOOL_PREFIX] < SOURCE: a static program.
assemble() {
	"${2-}as" -o "$1.o"
	"${2-}ld" --build-id -e 0 -o "$1" "$1.o"
}

# assert_folded REGEX...: each matches a line of the only event's folded stacks.
assert_folded() {
	local pattern
	cat "$MNT"/events/*/folded >folded
	for pattern in "$@"; do
		assert_match folded "$pattern"
	done
}

# assert_functions <<'END': `FUNCTION SAMPLES` lines, sorted, of a capture without call chains.
assert_functions() {
	cut -d ';' -f 2- "$MNT"/events/*/folded | LC_ALL=C sort >functions
	assert_text functions
}

need() {
	local tool
	for tool in "$@"; do
		command -v "$tool" >/dev/null || skip "$tool is not installed"
	done
}
