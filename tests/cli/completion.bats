#!/usr/bin/env bats
# Bash completion, and the manual page.

load ../helpers

# completions LINE: what Tab offers at the end of it.
completions() {
	# shellcheck source=src/cli/completion.bash
	source "$TESTS/../src/cli/completion.bash"
	COMP_LINE=$1 COMP_POINT=${#1} _perffs "$PERFFS" || true
	printf '%s\n' "${COMPREPLY[@]}" | sort | paste -s -d ' '
}

@test "commands, files and options are completed" {
	mkdir mnt
	touch core.data manual
	assert_equal "$(completions 'perffs c')" 'cat core.data'
	assert_equal "$(completions 'perffs -f -o ro core.data m')" mnt
	assert_equal "$(completions 'perffs write core.data ')" 'buildids filenames'
	assert_equal "$(completions 'perffs --v')" --version
	assert_equal "$(completions 'perffs -o ro,no')" ro,nobackup
	assert_equal "$(completions 'perffs -o sizes=lazy,no')" lazy,nobackup
	assert_equal "$(completions 'perffs -o ro,symfs=m')" mnt
	assert_equal "$(completions 'perffs -o inlines=')" 'off on'
	assert_equal "$(completions 'perffs -o redact=m')" md5
}

@test "paths in the tree are completed, and a name from the capture is quoted" {
	build_capture perf.data <<'PY'
c.event("a:b;$(c)", sample_type="ip")
c.sample(ip=1)
PY
	assert_equal "$(completions 'perffs cat perf.data header rec')" records/
	assert_equal "$(completions 'perffs cat perf.data records/s')" records/sample.txt
	assert_equal "$(completions 'perffs ls perf.data events/a:')" 'b\;\$\(c\)/'
}

@test "filters, the paths below them, and what an option adds are completed" {
	cp "$DEMO" perf.data
	assert_equal "$(completions 'perffs cat perf.data where/c')" 'where/comm= where/cpu='
	assert_equal "$(completions 'perffs cat perf.data where/mode=u')" user/
	assert_equal "$(completions 'perffs cat perf.data where/comm=spin/pro')" 'spin/process= spin/processes spin/profile'
	assert_equal "$(completions 'perffs cat perf.data where/comm=spin/profile/t')" spin/profile/top
	assert_equal "$(completions 'perffs cat -o ro,base=perf.data perf.data events/cpu-clock:u/d')" 'u/diff u/diff.svg'
}

@test "the completion and the manual have every filter of where/README" {
	local filters
	filters=$("$PERFFS" cat "$DEMO" where/README | grep -oP '\b[a-z]+=' | sort -u)
	assert_match <(echo "$filters") '^pid=$'
	for filter in $filters; do
		assert_match <(completions "perffs ls $DEMO where/") "where/$filter"
		assert_match "$TESTS/../docs/perffs.5.scd" "\\*$filter"
		assert_match "$TESTS/../docs/where.md" "\`$filter"
	done
}

@test "the manual page has every option of --help, and the completion too" {
	for option in $("$PERFFS" --help | grep -oP -- '-o \K[a-z_]+|--[a-z]+'); do
		assert_match "$TESTS/../docs/perffs.1.scd" "\\*${option}[*=]"
		assert_match <(completions 'perffs -o ' && completions 'perffs -') "$option"
	done
}
