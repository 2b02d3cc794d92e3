#!/usr/bin/env bats
# export/redacted.data, and redacted.names, its key.

load ../helpers
load export

# secrets_in FILE
secrets_in() {
	PYTHONPATH=$TESTS /usr/bin/python3 -BS -c "from export import planted; print(planted.found_in('$1'))"
}

# keeps_no_secret FORM
keeps_no_secret() {
	local filter option
	build_capture capture "$1" <<<'from export import planted; c.form = ARGS[0]; planted.fill(c)'
	[[ $(secrets_in capture) == *Secret*xc4* ]]
	for filter in . where/pid=9; do
		for option in redact=numbers redact=md5; do
			"$PERFFS" cat -o $option capture $filter/export/redacted.data >redacted.data
			assert_equal "$(secrets_in redacted.data)" '[]'
			assert_equal "$(samples_in redacted.data)" 7
			assert_no_match <("$PERFFS" cat redacted.data problems) 'kind=(malformed|truncated|unsupported)'
		done
	done
}

@test "no secret is left, wherever it is planted" {
	in_both_orders keeps_no_secret file
	keeps_no_secret pipe
	take export/left-out
	assert_line left-out $'redacted.data\t1\trecord\tsample' $'redacted.data\t1\trecord\tcgroup' \
		$'redacted.data\t2\tsample field\traw' $'redacted.data\t1\tfeature\tcmdline'
	need_perf
	assert_equal "$(perf_counts redacted.data)" 7
}

@test "the key brings the profile of a recording back" {
	local folded=events/cpu-clock:u/folded
	compile_program spin -fomit-frame-pointer
	record_program capture spin -m 1024 --call-graph dwarf
	take export/redacted.{data,names}
	assert_no_match redacted.data "spin|$PWD|$(uname -r)|libc"
	assert_equal "$(perf_counts redacted.data)" "$(samples_in capture)"
	assert_match redacted.names '^# thread-[0-9]+ -> spin$'
	"$PERFFS" write redacted.data filenames <redacted.names
	assert_same <("$PERFFS" cat capture $folded | cut -d ';' -f 2- | sort) \
		<("$PERFFS" cat redacted.data $folded | cut -d ';' -f 2- | sort)
	assert_match <("$PERFFS" cat redacted.data $folded) ';main;hot '
	assert_match <(perf script -i redacted.data -F ip,sym) ' hot$'
}

# kernel_capture START LENGTH PGOFF NAME: a kernel whose _text was at 0xffffffff9a400000.
kernel_capture() {
	build_capture capture "$@" <<'PY'
c.event("cycles:k", sample_type="ip tid time period", exclude_user=1, exclude_hv=1)
c.mmap(-1, 0, *(int(word, 16) for word in ARGS[:3]), ARGS[3], mode="kernel")
c.sample(ip=0xffffffff9a400210, pid=0, time=1, period=1, mode="kernel")
PY
	printf 'ffffffff81000%s\n' '000 T _text' '100 T wrong' '200 T right' '300 T _etext' >kallsyms
	take export/redacted.data
	assert_no_match <(xxd -p -c 8 redacted.data) '409affffffff|c06500000000'
	"$PERFFS" cat -o kallsyms=kallsyms redacted.data events/cycles:k/folded >folded
}

@test "the kernel moves too, and keeps its names if the capture tells where it began" {
	kernel_capture ffffffff9a400000 1000000 ffffffff9a400000 '[kernel.kallsyms]_text'
	assert_text folded <<<'swapper;right 1'
	kernel_capture ffffffff9a400000 65c00000 0 '[kernel.kallsyms]_text'
	assert_text folded <<<'swapper;right 1'
	kernel_capture 0 ffffffffffffffff ffffffff9a400000 '[kernel.kallsyms]_text'
	assert_text folded <<<'swapper;right 1'
	kernel_capture 0 ffffffffffffffff 0 '[kernel.kallsyms]_text'
	assert_text folded <<<'swapper;[kernel.kallsyms] 1'
}

odd_names() {
	build_capture capture <<'PY'
c.event("cpu-cycles:ppp", sample_type="identifier ip tid time period branch_stack", branch_sample_type="any")
c.event("my:probe", type=2, sample_type="identifier ip tid time")
c.comm(7, 7, "app", time=1)
for n, name in enumerate(["/a b", "/x -> y", "/n # m ", b"/\xff\n\t\\", "/opt/app"]):
    c.mmap2(7, 7, 0x7f0000000000 + 0x1000 * n, 0x1000, 0x3000, name, time=1)
    c.sample(ip=0x7f0000000010 + 0x1000 * n, pid=7, time=2, period=1, branch_stack=[branch(0x7f0000000020, 0, mispred=1, cycles=77)])
c.mmap(-1, 0, 0xffffffffc0000000, 0x1000, 0, "/lib/snd.ko", mode="kernel")
c.build_id("ab" * 20, "/lib/snd.ko", mode="kernel")
c.sample(c.attrs[1], ip=0xffffffffc0000010, pid=7, time=3, mode="kernel")
PY
}

# restores_names OPTION
restores_names() {
	"$PERFFS" cat -o "$1" capture export/redacted.data >redacted.data
	"$PERFFS" cat -o "$1" capture export/redacted.names >redacted.names
	"$PERFFS" cat redacted.data filenames >aliases
	"$PERFFS" write -o nobackup redacted.data filenames <redacted.names
	same_file redacted.data . filenames
	same_file redacted.data . buildids
	assert_same <("$PERFFS" cat capture profile/samples.tsv | cut -f 1-4,7,9,12) \
		<("$PERFFS" cat redacted.data profile/samples.tsv | cut -f 1-4,7,9,12)
	assert_match <("$PERFFS" cat redacted.data records/sample.txt) 'event=cpu-cycles:ppp .*77'
}

numbers_names() {
	odd_names
	restores_names redact=numbers
	assert_line redacted.names '/redacted/file-1 -> /a b' '[module-6] -> /lib/snd.ko' '# thread-1 -> app' '# event-2 -> my:probe'
}

@test "files, modules, threads and events are numbered, and any name comes back" {
	in_both_orders numbers_names
}

@test "with redact=md5, a name is the start of its MD5" {
	odd_names
	restores_names redact=md5
	assert_line aliases "$(printf /opt/app | md5sum | cut -c 1-16)"
	assert_line redacted.names "# $(printf app | md5sum | cut -c 1-16) -> app"
}
