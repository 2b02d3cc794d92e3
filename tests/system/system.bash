# For tests of the scheduler and of system calls: `load system`, after `load helpers`.

# mount_system <<'PY': builds perf.data with `s`, the System of `c`, and mounts it.
mount_system() {
	{
		printf '%s\n' 'from builder import profile' 'from builder.sample import CONTEXT_USER' 'from builder.system import *' 's = System(c)'
		cat
	} | build_capture perf.data
	mount_perffs perf.data
}

# assert_table FILE <<'END': its rows, with a space for each tab and - for an empty cell.
assert_table() {
	# shellcheck disable=SC2016
	assert_prints awk -F '\t' 'NR > 1 { for (i = 1; i <= NF; i++) if ($i == "") $i = "-"; $1 = $1; print }' "$1"
}

# assert_causes <<'END': the causes in `problems`.
assert_causes() {
	assert_prints sed -E 's/.* cause="(.*)"$/\1/' "$MNT/problems"
}

# cell FILE KEY_COLUMN KEY COLUMN
cell() {
	awk -F '\t' -v by="$2" -v key="$3" -v want="$4" \
		'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next } $at[by] == key { print $at[want]; exit }' "$1"
}

need_tracepoints() {
	need_perf_record
	perf record -q -N -B --no-bpf-event -e sched:sched_switch -o - true >/dev/null 2>&1 ||
		skip "tracepoints cannot be recorded here (tracefs is missing or closed to this user)"
}

# total: the sum of the numbers on standard input, one a line; nothing if that is 0.
total() {
	awk '{ sum += $1 } END { if (sum) printf "%.0f\n", sum }'
}
