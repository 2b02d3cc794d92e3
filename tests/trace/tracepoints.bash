# For tests that pin the text of payloads: `load tracepoints`, after `load helpers`.

# build_traced OUT <<'PY': build_capture, with `t`, the Tracing of `c`, and the names of both builder modules.
build_traced() {
	{
		printf '%s\n' 'from builder.tracepoints import *' 'from builder.eventheader import *' 't = Tracing(c)'
		cat
	} | build_capture "$@"
}

# payloads: what follows `event=` in each sample's line, without the common fields and the value of raw=.
payloads() {
	sed -E 's/^.* event=[^ ]+ ?//; s/trace\.common_(type|flags|preempt_count|pid)=[0-9]+ ?//g; s/raw=[0-9a-f]+/raw=.../; s/ $//' \
		"$MNT/records/sample.txt"
}

# eventheader_fields: the same, without the header.
eventheader_fields() {
	payloads | sed -E 's/^provider=.* flags=[^ ]+ ?//'
}

# shows FILTER <<'END': lines of Python, then "--", then what FILTER prints, in both byte orders.
# A backslash at the end of a line joins it to the next. `problems` has a line for each with raw=.
shows() {
	local text
	text=$(cat)
	text=${text//$'\\\n'/}
	in_both_orders shows_in_one_order "$1" "${text%%$'\n--\n'*}" "${text#*$'\n--\n'}"
}

shows_in_one_order() {
	build_traced perf.data <<<"$2"
	mount_perffs perf.data
	"$1" >shown.txt
	assert_text shown.txt <<<"$3"
	assert_sound_lines
	assert_equal "$(wc -l <"$MNT/problems")" "$(grep -c 'raw=\.\.\.' shown.txt)"
}

assert_sound_lines() {
	/usr/bin/python3 -S "$TESTS/trace/payload_lines.py" "$MNT"
}
