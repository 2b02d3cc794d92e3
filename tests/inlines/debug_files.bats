#!/usr/bin/env bats
# The ways that DWARF is stored, and what happens when it cannot be read.

load ../helpers
load inlines

# add_padding: padding.o, whose units and strings are too large to be read at once.
add_padding() {
	printf 'struct a_name_that_is_long_enough_to_fill_the_strings_%d { int member; };\n' {1..15000} >padding.c
	cc -g -fno-eliminate-unused-debug-types -c padding.c
}

# overwrite FILE SECTION OFFSET: with 16 bytes of 0xff.
overwrite() {
	local start
	start=$(objdump -h "$1" | awk -v name="$2" '$2 == name { print $6 }')
	printf '\xff%.0s' {1..16} | dd of="$1" bs=1 seek=$((0x$start + $3)) conv=notrunc status=none
}

@test "a separate debug file is found by its link or by build ID, and not hidden by perf's copy of the binary" {
	build_app
	separate_debug_file .debug/other-name
	objcopy --add-gnu-debuglink=.debug/other-name app
	install -D app "$PERF_BUILDID_DIR/.build-id/$(id_path app)/elf"
	sample_app
	assert_all_known
	install -D .debug/other-name "root/usr/lib/debug/.build-id/$(id_path app).debug"
	rm -r .debug
	assert_all_known symfs=root
}

@test "a binary without DWARF, or with that of another build, has neither frames nor problems" {
	build_app -DOTHER -O1
	separate_debug_file app.debug
	build_app -g0
	sample_app
	assert_stack 'app;main;real 1'
	assert_prints show problems </dev/null
}

@test "compressed sections, small and large" {
	local padding format
	add_padding
	for padding in '' padding.o; do
		cc -O2 -g -Wl,--build-id -o plain $padding nested.c
		for format in none zlib zlib-gnu zstd; do
			echo "$format $padding"
			objcopy "--compress-debug-sections=$format" plain app
			sample_app
			assert_all_known
		done
	done
}

@test "only the unit that is hit is read" {
	need strace
	add_padding
	cc -O2 -g -Wl,--build-id -o app padding.o padding.o padding.o padding.o nested.c
	sample_app
	assert_all_known
	ASAN_OPTIONS=detect_leaks=0 strace -f -o trace -P "$PWD/app" -e trace=read,pread64 -e status=successful \
		"$PERFFS" cat app.data events/cycles/by/line >/dev/null
	local read
	read=$(awk '/read/ { sum += $NF } END { print sum }' trace)
	((read > 0 && read < $(stat -c %s app) / 10)) || fail "$read bytes were read"
}

@test "dwz files, in GNU's form and in that of DWARF 5" {
	need dwz
	local form
	for form in --no-dwarf-5 --dwarf-5; do
		build_app
		cp app twin
		mkdir -p shared
		dwz ${form#--no-dwarf-5} -m shared/common.debug -r app twin
		sample_app
		assert_all_known
	done
	rm shared/common.debug
	assert_problem 'kind=missing area=debug .*its dwz file shared/common.debug is missing'
	assert_source "$(line_in nested.c innermost)"
}

@test "a debug package as Debian makes them: separate, compressed, and with a dwz file" {
	need dwz
	local shared=/usr/lib/debug/.dwz/x/app.debug
	build_app
	cp app twin
	mkdir -p "root${shared%/*}"
	dwz -m "root$shared" -M "$shared" app twin
	separate_debug_file "root/usr/lib/debug/.build-id/$(id_path app).debug"
	sample_app
	strip app
	find root -type f -exec objcopy --compress-debug-sections {} \;
	assert_all_known symfs=root
}

@test "the lines of Debian's libc are those that addr2line gives" {
	local libc
	libc=$(realpath "$(cc -print-file-name=libc.so.6)")
	[[ -e /usr/lib/debug/.build-id/$(id_path "$libc").debug ]] || skip "libc6-dbg is not installed"
	need llvm-addr2line
	build_capture app.data "$libc" <<-'PY'
		from builder.symbols import *
		begin(c)
		libc = Elf(ARGS[0]).map(c)
		hit(c, *(libc.base + address for address in libc.sections[".text"][::2003]))
	PY
	show profile/samples.tsv | tail -n +2 >samples
	awk -F '\t' '{ print $(NF - 1) }' samples | llvm-addr2line -e "$libc" | sed -E 's/ \(disc.*//; s|.*/||; s/.*:[0?]$//' >expected
	(($(grep -c . expected) > 500))
	assert_same expected <(awk -F '\t' '{ sub(".*/", "", $NF); print $NF }' samples)
	show events/cycles/folded >folded
	assert_match folded '^app;[^;]+;[^;]+;[^;]+ '
	assert_prints show problems </dev/null
}

@test "a .dwo file that is missing, a FIFO or stale is a problem, and the lines remain" {
	cc -O2 -g -gsplit-dwarf -c nested.c
	cc -o app nested.o
	sample_app
	rm nested.dwo
	assert_problem "kind=missing area=debug subject=$PWD/app .*$PWD/nested.dwo is missing"
	mkfifo nested.dwo
	assert_problem 'nested.dwo is missing'
	rm nested.dwo
	echo 'int other;' >other.c
	cc -g -gsplit-dwarf -c other.c -o nested.o
	assert_problem 'nested.dwo is damaged, or from another build'
	assert_stack 'app;main;real 1'
	assert_source "$(line_in nested.c innermost)"
}

@test "damaged DWARF is a problem, and costs only what it described" {
	build_app
	cp app sound
	sample_app
	overwrite app .debug_line 0
	assert_problem 'kind=truncated area=debug .*section .debug_line ends before its unit at 0x0 does'
	assert_stack "$NESTED"
	cp sound app
	overwrite app .debug_aranges 0
	assert_all_known
	overwrite app .debug_info 0
	assert_problem 'area=debug .*section .debug_info ends before'
	assert_stack 'app;main;real 1'
	objcopy --compress-debug-sections sound app
	overwrite app .debug_info 24
	assert_problem 'kind=malformed area=debug .*section .debug_info: its compressed data is damaged'
	assert_stack 'app;main;real 1'
	assert_prints show problems inlines=off </dev/null
}

@test "a binary that is rebuilt under a mount keeps its lines, and one that is overwritten gives no wrong ones" {
	# Its line table is too large to be read at once.
	awk 'BEGIN { for (i = 0; i < 300000; i++) print "nop" }' | as -g --noexecstack -o padding.o
	cc -O2 -g -Wl,--build-id -o app padding.o nested.c
	sample_app
	cp app original
	mount_perffs app.data sizes=lazy
	assert_text "$MNT/events/cycles/folded" <<<"$NESTED"
	build_app
	assert_match "$MNT/events/cycles/by/line" "$(line_in nested.c innermost)"
	mv app rebuilt
	cp original app
	mount_perffs app.data sizes=lazy
	assert_text "$MNT/events/cycles/folded" <<<"$NESTED"
	cp rebuilt app
	assert_no_match "$MNT/events/cycles/by/line" 'nested\.c'
	assert_match "$MNT/problems" 'the file has changed since it was opened'
}
