#!/usr/bin/env bats
# The encoder under every export, and the public writer.

load ../helpers

BUILD=${PERFFS%/*}

# random_capture OUT SEED: 20 attrs and 300 records.
random_capture() {
	build_capture "$@" <<<'from export import random_records; random_records.write(c, OUT, int(ARGS[0]))'
}

@test "decoding and then encoding gives the same bytes, or those of the other byte order" {
	local seed
	for seed in 1 2 3 4 5; do
		echo "seed: $seed"
		BYTE_ORDER=little random_capture little "$seed"
		BYTE_ORDER=big random_capture big "$seed"
		assert_equal "$("$BUILD/tests/reencode" little)" 320
		assert_equal "$("$BUILD/tests/reencode" big)" 320
		"$BUILD/tests/reencode" little --swap | cmp - big.records
		"$BUILD/tests/reencode" big --swap | cmp - little.records
	done
}

# encodes_again CAPTURE: more items than it has samples come out the same.
encodes_again() {
	local compared
	compared=$("$BUILD/tests/reencode" "$1")
	((compared > $("$PERFFS" cat "$1" records/sample.txt | wc -l)))
}

@test "the records of real recordings encode to their own bytes" {
	encodes_again "$DEMO"
	record_program dumps spin --call-graph dwarf,512 -d --sample-cpu
	encodes_again dumps
	record_program group spin -g -e '{cpu-clock,task-clock}:Su' --buildid-mmap --switch-events
	encodes_again group
}

@test "the example of the writer gives a capture that perffs and perf read" {
	"$BUILD/docs/example-writer" capture
	mount_perffs capture
	assert_no_problems
	assert_match "$MNT/events/cpu-clock/folded" '^demo;[^;]+;[^;]+ 100000000$'
	command -v perf >/dev/null || skip "perf is not installed"
	perf script -i capture -F comm,event,ip,dso >printed
	assert_equal "$(grep -c 'demo *cpu-clock:' printed)" 100
	assert_equal "$(grep -c '(/usr/bin/demo)' printed)" 200
}
