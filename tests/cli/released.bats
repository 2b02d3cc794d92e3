#!/usr/bin/env bats
# What the last release promised still holds. fixtures/released/make notes it down.

load ../helpers

RELEASED=$TESTS/fixtures/released

# has_names CAPTURE NAMES
has_names() {
	mount_perffs "$1" ro "symfs=$TESTS/fixtures/demo-etm"
	/usr/bin/python3 -BS "$TESTS/cli/public_names.py" "$MNT" | sort >now
	sort "$RELEASED/$2" >released
	assert_prints comm -23 released now </dev/null
}

@test "every path and key is still there, and every column in its place" {
	has_names "$DEMO" demo.names
	has_names "$TESTS/fixtures/demo-etm/perf.data" demo-etm.names
}

@test "what it saved and exported opens whole" {
	for name in saved exported; do
		assert_prints "$PERFFS" cat "$RELEASED/$name.data" problems filenames buildids features/hostname timeline/records.txt \
			<"$RELEASED/$name.txt"
	done
}

@test "its options are still taken" {
	touch file
	mount_perffs "$DEMO" ro rw nobackup output=out.data symfs=. vmlinux=file kallsyms=file sizes=lazy sizes=exact
	assert_line "$MNT/header" 'form: file'
}

@test "a program that was built with its header runs with this library" {
	local folder=${PERFFS%/*}/core sanitizers=()
	[[ -e $folder/libperfdata.so.0 ]] || skip "$PERFFS is not in a build directory with the library"
	! is_sanitized || sanitizers=('-fsanitize=address,undefined')
	tr '\n' ' ' <"$RELEASED/perfdata.h" | grep -oP 'PD_API [^(]*\b\Kpd_\w+(?=\()' | sort >declared
	assert_line declared pd_open pd_save
	nm -D --defined-only --without-symbol-versions "$folder/libperfdata.so.0" | awk '{ print $3 }' | sort >defined
	assert_prints comm -23 declared defined </dev/null
	cc "${sanitizers[@]}" -I "$RELEASED" -o example "$TESTS/../docs/example.c" "$folder/libperfdata.so.0"
	build_capture perf.data <<'PY'
c.event("cycles", sample_type="ip callchain")
c.arch("riscv64")
c.sample(callchain=[1, 2, 3])
PY
	LD_LIBRARY_PATH=$folder assert_prints ./example perf.data <<<$'riscv64\n1 samples, 3 call chain entries'
}
