# Shared by the etm tests. The programs are built and run once for each file; see builder/etm*.py.

need_arm_tools() {
	local tool
	for tool in aarch64-linux-gnu-gcc arm-linux-gnueabihf-as qemu-aarch64 qemu-arm; do
		command -v "$tool" >/dev/null || skip "$tool is not installed"
	done
}

# Leaves the programs in $PROGRAMS, and what they did in a pickle beside them.
run_programs() {
	need_arm_tools
	export PROGRAMS=$BATS_FILE_TMPDIR
	cd "$PROGRAMS" || return
	build_capture unused <<'PY'
import pickle
from builder.etm_program import A32, A64, Execution, assemble, compile_walk
compile_walk("libsort.so", "-shared", "-fPIC", "-DLIBRARY")
executions = {
    "walk": Execution(compile_walk("walk", "-static")),
    "linked": Execution(compile_walk("linked", "-DLINKED", "-DROUNDS=1", "-L.", "-lsort", "-Wl,-rpath,$ORIGIN")),
    "a64": Execution(assemble("a64", "etm_a64.s", A64)),
    "arm": Execution(assemble("arm", "etm_arm.s", A32), A32),
}
with open("executions", "wb") as file:
    pickle.dump(executions, file)
PY
}

# build_trace OUT [ARG...] <<'PY': as build_capture, with builder.etm's names and each program's Execution.
build_trace() {
	{
		echo 'import os, pathlib, pickle, random'
		echo 'from builder.etm import *'
		echo 'from builder.etm_encoder import *'
		echo 'from builder.etm_program import *'
		echo 'globals().update(pickle.loads(pathlib.Path(os.environ["PROGRAMS"], "executions").read_bytes()))'
		cat
	} | build_capture "$@"
}

# trace_program PROGRAM [ENCODER_OPTIONS]: perf.data with one run of it, and expected.*.
trace_program() {
	build_trace perf.data "$1" "${2:-}" <<'PY'
program = globals()[ARGS[0]]
unit = eval(f"Encoder({ARGS[1]})").run(program.instructions, 7, program.is_64_bit)
recorder = Recorder(c, [unit])
recorder.process(7, program)
if unit.ete:
    recorder.stretch(unit.data, tid=7, flags=UNFORMATTED)
else:
    recorder.stretch(frames([(unit.trace_id, unit.data)]), tid=7)
expect(unit)
pathlib.Path("expected.bin").write_bytes(unit.data)
PY
}

without_symbols() {
	sed 's/ symbol=.*//' "$@"
}

# assert_flow CPU [PREFIX]: its ranges and branches are what the encoder noted.
assert_flow() {
	local view
	for view in ranges branches; do
		[[ -s ${2:-expected}.$view ]] || fail "the encoder noted no $view" || return
		assert_same "${2:-expected}.$view" <(without_symbols "$MNT/etm/$1/$view") || return
	done
}

# assert_opencsd_agrees CPU: OpenCSD's full decoder finds the same ranges as the replay.
assert_opencsd_agrees() {
	assert_same <(grep element=range "$MNT/etm/$1/dump/elements" | cut -d ' ' -f 3-6) \
		<(grep -v ^gap "$MNT/etm/$1/ranges" | cut -d ' ' -f 1-4)
}

# assert_perf_agrees CPU: on the branches within what was traced. perf has its own way with exceptions.
assert_perf_agrees() {
	command -v perf >/dev/null || skip "perf is not installed"
	ldd "$(command -v perf)" | grep -q opencsd || skip "perf was built without OpenCSD"
	perf script -i perf.data --itrace=b -F flags,ip,addr 2>perf.err |
		awk '$1 ~ /^(call|return|jmp|jcc)$/ && $NF != 0 { print "from=0x" $(NF - 2), "to=0x" $NF }' >perf.txt
	assert_same perf.txt <(grep -v kind=exception "$MNT/etm/$1/branches" | cut -d ' ' -f 1,2)
}

# gaps FILE: the reasons, joined by spaces.
gaps() {
	field gap "$1"
}
