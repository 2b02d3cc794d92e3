# Shared by the tests of inlined frames and source lines.

NESTED='app;main;wrapper;real;middle;innermost 1'

setup() {
	common_setup
	export PERF_BUILDID_DIR=$BATS_TEST_TMPDIR/id-cache
	cp "$TESTS"/inlines/programs/nested.* .
}

# need PROGRAM...
need() {
	local program
	for program in "$@"; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

# build_app [FLAG...]: ./app from nested.c, with $COMPILER or cc.
build_app() {
	"${COMPILER:-cc}" -O2 -g -Wl,--build-id -o app nested.c "$@"
}

# id_path FILE: ab/cdef...
id_path() {
	readelf -n "$1" 2>/dev/null | awk '/Build ID/ { print $3 }' | sed 's|^..|&/|'
}

# sample_app [OBJDUMP]: app.data, with one sample at the constant in real(), called from main().
# A small program also becomes a seed for the fuzzer.
sample_app() {
	if [[ -n ${PERFFS_SEEDS-} ]] && (($(stat -c %s app) < 32768)); then
		install -D app "$PERFFS_SEEDS-dwarf/$(md5sum <app | cut -c -32)"
	fi
	build_capture app.data "${1:-objdump}" <<-'PY'
		from builder.symbols import *
		c.event("cycles", sample_type="ip tid time period callchain")
		c.comm(PID, PID, "app")
		app = Elf("app").map(c)

		def code_of(name):
		    name = name if name in app.symbols and "main." + name not in app.symbols else "main." + name
		    return subprocess.check_output([ARGS[0], "-d", "--no-show-raw-insn", "--disassemble=" + name, "app"], text=True)

		ip = app.base + int(re.search(r"^ *(\w+):.*0x5eed", code_of("real"), re.M)[1], 16)
		chain = [2**64 - 512, ip]
		chain += [app.base + int(at, 16) for at in re.findall(r"<(?:main\.)?real>\n *(\w+):", code_of("main"))]
		c.sample(ip=ip, pid=PID, tid=PID, time=1000, period=1, callchain=chain)
	PY
}

# show PATH [OPTION...]: a file of app.data's tree.
show() {
	local path=$1
	shift
	"$PERFFS" cat "${@/#/-o}" app.data "$path"
}

# assert_stack LINE [OPTION...]: all of `folded`.
assert_stack() {
	local expected=$1
	shift
	assert_prints show events/cycles/folded "$@" <<<"$expected"
}

# line_in FILE FUNCTION: PATH:LINE of the comment `in FUNCTION`.
line_in() {
	echo "$PWD/$1:$(grep -nE "[/*] in $2( |$)" "$1" | cut -d : -f 1)"
}

# assert_source PATH:LINE [OPTION...]: the only row of by/line.
assert_source() {
	local expected=$1
	shift
	assert_equal "$(show events/cycles/by/line "$@" | tail -n +2 | cut -f 4)" "$expected"
}

# assert_all_known [OPTION...]: the frames and the line of nested.c, and no problem.
assert_all_known() {
	assert_stack "$NESTED" "$@"
	assert_source "$(line_in nested.c innermost)" "$@"
	assert_prints show problems "$@" </dev/null
}

# assert_problem REGEX [OPTION...]: the only line of `problems`.
assert_problem() {
	local pattern=$1
	shift
	show problems "$@" >problems.txt
	assert_match problems.txt "$pattern"
	assert_equal "$(wc -l <problems.txt)" 1
}

# separate_debug_file PATH: moves app's DWARF there, and leaves it its symbols.
separate_debug_file() {
	mkdir -p "$(dirname "$1")"
	objcopy --only-keep-debug app "$1"
	strip --strip-debug app
}
