#!/usr/bin/env bats
# An ELF file that was copied only in part looks stripped, so `problems` must tell the two apart.

load ../helpers
load ../inlines/inlines

# cut_short FILE: takes off its table of sections, which comes last.
cut_short() {
	truncate -s -100 "$1"
}

@test "a binary that is cut short is a problem, with or without inlines" {
	build_app
	sample_app
	cut_short app
	local inlines
	for inlines in on off; do
		assert_problem "kind=truncated area=symbols subject=$PWD/app cause=.$PWD/app: the file ends after $(stat -c %s app) bytes" \
			"inlines=$inlines"
	done
}

@test "a binary that is cut short does not hide a whole copy" {
	build_app
	sample_app
	mkdir files
	cp app files
	cut_short files/app
	assert_all_known symfs=files
}

@test "a debug file that is cut short is a problem, unless there is a whole one too" {
	build_app
	separate_debug_file app.debug
	sample_app
	install -D app.debug whole/app.debug
	cut_short app.debug
	assert_problem "kind=truncated area=debug subject=$PWD/app cause=.$PWD/app.debug: the file ends"
	assert_stack 'app;main;real 1'
	assert_all_known symfs=whole
	strip app
	assert_problem "kind=truncated area=symbols subject=$PWD/app cause=.$PWD/app.debug: the file ends"
	assert_all_known symfs=whole
}

@test "DWARF whose abbreviations are lost is a problem" {
	local compiler
	need clang
	for compiler in cc clang; do
		COMPILER=$compiler build_app
		sample_app
		head -c 64 /dev/zero >zeros
		objcopy --update-section .debug_abbrev=zeros app
		assert_problem 'kind=malformed area=debug .*first entry has no abbreviation'
	done
}

@test "damaged names of sections, a damaged symbol table and damaged MiniDebugInfo are problems" {
	build_app
	sample_app
	cp app sound
	printf '\377\177' | dd of=app bs=1 seek=62 conv=notrunc status=none
	assert_problem 'kind=malformed area=symbols .*the names of its sections cannot be read'
	cp sound app
	local table number
	table=$(readelf -h app | awk '/Start of section headers/ { print $5 }')
	number=$(readelf -SW app | grep -oP '\d+(?=\] \.symtab)')
	printf '\1' | dd of=app bs=1 seek=$((table + 64 * number + 40)) conv=notrunc status=none
	assert_problem 'kind=malformed area=symbols .*the header of its section .symtab is damaged'
	xz -c sound | head -c 500 >mini.xz
	objcopy --strip-all --add-section .gnu_debugdata=mini.xz sound app
	assert_problem 'kind=malformed area=symbols .*.gnu_debugdata is damaged'
}
