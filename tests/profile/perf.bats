#!/usr/bin/env bats
# script.txt, folded and top beside perf, on real recordings.

load ../helpers
load profile

# Which of its aliases a function of the C library or the kernel gets differs between versions of perf.
own_names_only() {
	sed -E "\\#\\($PWD/#! s#([0-9a-f]+) [^ ]+ (\\([^ ]*\\))\$#\\1 \\2#"
}

# assert_script_agrees CAPTURE: byte for byte, apart from the names outside our own program.
assert_script_agrees() {
	mount_perffs "$1" -o inlines=off
	perf script --no-inline -i "$1" | own_names_only >expected
	assert_match expected ' hot\+0x'
	own_names_only <"$MNT/profile/script.txt" | diff -u expected -
}

@test "script.txt is perf script's text, without call chains" {
	record_program perf.data spin
	assert_script_agrees perf.data
}

@test "script.txt is perf script's text, with call chains and CPUs, also from a pipe" {
	record_program - spin -g --sample-cpu >perf.data
	assert_script_agrees perf.data
}

@test "script.txt is perf script's text for several events, one with call chains" {
	record_program perf.data spin -e cpu-clock/call-graph=fp/u -e page-faults/period=5/u -e task-clock:u
	assert_script_agrees perf.data
}

@test "script.txt is perf script's text for a group that is read in each sample" {
	record_program perf.data spin -e '{cpu-clock,page-faults,task-clock}:uS'
	assert_script_agrees perf.data
	assert_equal "$(weight_of "$MNT"/events/page-faults*/folded)" \
		"$(awk '/page-faults/ { sum += $4 } END { print sum }' expected)"
}

@test "script.txt has a tracepoint's fields where perf script has its text" {
	need_perf_record
	local options
	for options in --sample-cpu -g; do
		perf record -q -N --no-bpf-event "$options" -e sched:sched_process_exec -o perf.data -- true 2>/dev/null ||
			skip "perf cannot record tracepoints here"
		mount_perffs perf.data -o inlines=off
		assert_match "$MNT/profile/script.txt" 'sched:sched_process_exec: filename=/.*true pid=[0-9]+ old_pid=[0-9]+$'
		assert_same <(perf script --no-inline -i perf.data | own_names_only) <(own_names_only <"$MNT/profile/script.txt")
	done
}

@test "folded and top weigh what perf weighs" {
	record_program perf.data spin -g
	mount_perffs perf.data
	local name weight
	for name in hot warm; do
		weight=$(perf script -i perf.data -G -F period,ip,sym | awk -v name="$name" '$3 == name { sum += $1 } END { print sum }')
		assert_equal "$(grep "^spin;.*;$name " "$MNT"/events/*/folded | weight_of)" "$weight"
		assert_equal "$(awk -F '\t' -v name="$name" '$5 == name { print $2 }' "$MNT"/events/*/top)" "$weight"
	done
	assert_equal "$(weight_of "$MNT"/processes/*/*.folded)" "$(perf script -i perf.data -F period | weight_of)"
	assert_match "$MNT/profile/binaries" $'^ok\t[1-9][0-9]*\t([0-9a-f]{40})\t\\1\t'"$PWD/spin"
}
