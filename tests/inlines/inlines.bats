#!/usr/bin/env bats
# Inlined frames and source lines, from each compiler and in each view.

load ../helpers
load inlines

@test "inlined functions are frames in each view, and the innermost one has the line" {
	build_app
	sample_app
	mount_perffs app.data
	assert_text "$MNT/events/cycles/folded" <<<"$NESTED"
	assert_match "$MNT/events/cycles/top" $'^100.00%\t.*\tinnermost\t'
	assert_match "$MNT/events/cycles/calls" $'\tmiddle\tinnermost$'
	assert_prints sed -nE "s|^\t *[0-9a-f]+ ([a-z]+)(\+0x[0-9a-f]+)? |\1 |; s|$PWD/||; /^[a-z]+ \(/p" "$MNT/profile/script.txt" <<-'END'
		innermost (inlined)
		middle (inlined)
		real (app)
		wrapper (inlined)
		main (app)
	END
	assert_equal "$(tail -n +2 "$MNT/events/cycles/by/line" | cut -f 4,5)" "$(line_in nested.c innermost)"$'\tinnermost'
	assert_equal "$(awk -F '\t' '{ print $NF }' "$MNT/profile/samples.tsv" | xargs)" "source $(line_in nested.c innermost)"
	assert_line "$MNT/where/function=middle/summary" 'samples: 1'
	assert_no_problems
}

@test "pprof gets the line at which each frame calls the next" {
	need go
	build_app
	sample_app
	show events/cycles/profile.pprof >app.pprof
	go tool pprof -symbolize=none -raw app.pprof >raw
	local function
	for function in innermost middle real wrapper main; do
		assert_match raw " $function $(line_in nested.c "$function")[ :]"
	done
}

@test "a real recording has them, with frame pointers and with stack dumps" {
	local graph
	sed -i 's/^\tsink = 0x5eed;/\tfor (sink = 0; sink < 50000000; sink++);/' nested.c
	build_app -O0
	for graph in fp dwarf; do
		record_program app.data app -F 999 --call-graph "$graph"
		show events/cpu-clock:u/folded >folded
		assert_match folded ';main;wrapper;real;middle;innermost [0-9]+$'
		assert_equal "$(show events/cpu-clock:u/by/line | sed -n 2p | cut -f 4)" "$(line_in nested.c innermost)"
	done
}

@test "gcc and clang, DWARF 4 and 5, whole or split" {
	local COMPILER version split
	need gcc clang
	for COMPILER in gcc clang; do
		for version in 4 5; do
			for split in '' -gsplit-dwarf; do
				echo "$COMPILER $version $split"
				"$COMPILER" -O2 "-gdwarf-$version" $split -c nested.c
				"$COMPILER" -Wl,--build-id -o app nested.o
				sample_app
				assert_all_known
			done
		done
	done
}

@test "link-time optimization, 64-bit DWARF, and a program at a fixed address" {
	local flag
	for flag in -flto -gdwarf64 -no-pie; do
		build_app "$flag"
		sample_app
		assert_all_known
	done
}

@test "a unit from clang, which lists no ranges, is found beside one from gcc" {
	need gcc clang
	echo 'int other(int n) { return n + 1; }' >other.c
	gcc -g -c other.c
	COMPILER=clang build_app other.o
	readelf -S app | grep -q debug_aranges
	sample_app
	assert_all_known
}

@test "a function that the linker discarded lends nothing to the code at its addresses" {
	{
		echo 'extern volatile int sink;'
		echo 'static inline __attribute__((always_inline)) void lost(void) {'
		printf 'sink = %d;\n' {1..1500}
		echo '}'
		echo 'void unused(void) { lost(); }'
	} >>nested.c
	build_app -ffunction-sections -Wl,--gc-sections
	sample_app
	assert_all_known
}

@test "a program for another machine" {
	need aarch64-linux-gnu-gcc
	COMPILER=aarch64-linux-gnu-gcc
	for order in little big; do
		build_app "-m$order-endian" -nostdlib -static -e main
		sample_app aarch64-linux-gnu-objdump
		assert_all_known
	done
}

@test "C++ names are qualified, also those that gcc does not mangle" {
	need g++ clang++
	g++ -O2 -g -o app nested.cc
	sample_app
	local lambda
	lambda="real::{lambda at line $(grep -n 'auto lambda' nested.cc | cut -d : -f 1)}"
	assert_stack "app;main;real;$lambda::operator();(anonymous namespace)::Hidden::pass;shapes::Box<int>::fill 1"
	clang++ -O2 -g -o app nested.cc
	sample_app
	assert_stack "app;main;real;real::\$_0::operator();(anonymous namespace)::Hidden::pass;shapes::Box<int>::fill 1"
}

@test "Rust" {
	need rustc
	rustc -O -g -o app nested.rs
	sample_app
	assert_stack 'app;real;nested::middle;nested::shapes::innermost 1'
	assert_source "$(line_in nested.rs innermost)"
	assert_prints show problems </dev/null
}

@test "Go" {
	need go
	GOCACHE=$PWD/go-cache go build -o app nested.go
	sample_app
	assert_stack 'app;main.main;main.real;main.middle;main.innermost 1'
	assert_source "$(line_in nested.go innermost)"
	assert_prints show problems </dev/null
}

@test "a kernel module, whose DWARF is not relocated yet" {
	# This one is at the same offsets, in a section of its own.
	echo '__attribute__((section(".init.text"))) void setup(void) { middle(); middle(); }' >>nested.c
	cc -O2 -g -c nested.c
	ld -r --build-id=0x0011223344556677 -o nested.ko nested.o
	build_capture app.data "$(objdump -d --disassemble=real nested.ko | awk -F : '/0x5eed/ { print $1 }')" <<-'PY'
		from builder.symbols import *
		begin(c)
		map_module(c, 0xFFFFFFFFC0000000, "/lib/modules/0/nested.ko", "0011223344556677")
		hit(c, 0xFFFFFFFFC0000000 + int(ARGS[0], 16), mode="kernel")
	PY
	show events/cycles/folded symfs=. >folded
	assert_match folded '^app;real(_\[k\])?;middle(_\[k\])?;innermost(_\[k\])? 1$'
	assert_source "$(line_in nested.c innermost)" symfs=.
}

@test "inlines=off has neither frames nor lines, and opens no debug file" {
	need strace
	build_app
	separate_debug_file app.debug
	sample_app
	assert_stack 'app;main;real 1' inlines=off
	local inlines
	for inlines in on off; do
		ASAN_OPTIONS=detect_leaks=0 strace -f -o "$inlines.trace" -e trace=%file \
			"$PERFFS" cat -o "inlines=$inlines" app.data profile/samples.tsv >"$inlines.tsv"
	done
	assert_match on.trace 'app\.debug'
	assert_match on.tsv 'nested\.c:'
	assert_no_match off.trace 'app\.debug'
	assert_no_match off.tsv 'nested\.c:'
}
