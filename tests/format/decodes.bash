# For tests that pin the text of records: `load decodes`, after `load helpers`.

# decodes <<'END': lines of Python, then "--", then "TYPE: TEXT" for each record, sorted by type.
# It checks both byte orders. A backslash at the end of a line joins it to the next.
# Unless the script makes its own event, the capture has one without sample_id.
# `problems` must be empty, or be one line that matches $ONLY_PROBLEM.
decodes() {
	local text
	text=$(cat)
	text=${text//$'\\\n'/}
	in_both_orders decodes_in_one_order "${text%%$'\n--\n'*}" "${text#*$'\n--\n'}"
}

decodes_in_one_order() {
	{
		[[ $1 == *'c.event('* ]] || echo 'c.event("cycles", sample_id_all=0)'
		echo "$1"
	} | build_capture perf.data
	mount_perffs perf.data
	(cd "$MNT/records" && grep -H '' ./*) | sed -E 's,^\./(\w+)\.txt:offset=0x[0-9a-f]+,\1:,' >records.txt
	assert_text records.txt <<<"$2"
	/usr/bin/python3 -S "$TESTS/format/json_matches_text.py" "$MNT"
	if [[ -n ${ONLY_PROBLEM:-} ]]; then
		assert_match "$MNT/problems" "$ONLY_PROBLEM"
		assert_equal "$(wc -l <"$MNT/problems")" 1
	else
		assert_no_problems
	fi
}
