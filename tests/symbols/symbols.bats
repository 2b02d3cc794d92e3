#!/usr/bin/env bats
# The names that programs and libraries give to addresses.

load ../helpers
load symbols

@test "a recorded program has perf's names, whether it is PIE, not PIE or static" {
	local flag
	for flag in -pie -no-pie -static; do
		compile_program spin "$flag"
		record_program "spin$flag.data" spin -g
		mount_perffs "spin$flag.data"
		assert_folded '^spin;.*hot [0-9]+$' '^spin;.*warm [0-9]+$'
		assert_binary spin ok spin
		assert_agrees_with_perf "spin$flag.data"
	done
}

@test "names follow a library, a fork and an exec" {
	compile_program spin
	compile_program symbols_library -shared -fPIC
	compile_program symbols_family "$PWD/symbols_library"
	record_program family.data symbols_family -g
	mount_perffs family.data
	assert_folded '^symbols_family;.*library_inner [0-9]+$' '^symbols_family;.*forked_work [0-9]+$' '^spin;.*hot [0-9]+$'
	assert_agrees_with_perf family.data
}

@test "C++ names are demangled as perf does it" {
	record_program shapes.data symbols_shapes -g
	mount_perffs shapes.data
	assert_folded 'shapes::Grid<long>::Grid [0-9]+$' 'shapes::Grid<long>::operator\(\) [0-9]+$'
	assert_agrees_with_perf shapes.data
}

@test "both of Rust's manglings are demangled, and a name that is wrong or explodes stays as it is" {
	# Each template takes the one before it twice.
	local bomb=_Z1fI1XIiiE digit
	for digit in {1..9} {A..Z}; do
		bomb+="S0_IS${digit}_S${digit}_E"
	done
	local names=(_ZN4core3ptr13drop_in_place17h0123456789abcdefE _RNvNtCs1234_7mycrate5inner3run _Znonsense "${bomb}Evv")
	printf '%s: .zero 16\n' "${names[@]}" | assemble mangled
	symbols_capture mangled.data "${names[@]}" <<-'PY'
		hit(c, *map(Elf("mangled").map(c).at, ARGS))
	PY
	mount_perffs mangled.data
	assert_names core::ptr::drop_in_place mycrate::inner::run _Znonsense "${bomb}Evv"
}

@test "among aliases, labels and symbols without a size, the choice is perf's" {
	assemble aliases <<-'END'
		.macro function name, size, binding=local
		.\binding \name; .type \name, %function; .size \name, \size; \name:
		.endm
		function weak_and_long, 16, weak; function local, 16; .zero 16
		function local_and_long, 16; function global, 16, global; .zero 16
		function __underscores, 16; function _one, 16; .zero 16
		function short, 16; function the_longest, 16; function middle, 16; .zero 16
		first_label: last_label: .zero 16
		function small, 4; .zero 16
		function unsized, 0; .zero 16
		.hidden hidden_label; .global hidden_label; hidden_label: .zero 16
		function end, 16; .zero 16
	END
	symbols_capture aliases.data <<-'PY'
		program = Elf("aliases").map(c)
		hit(c, *range(program.at("local", 8), program.at("end", 16), 16))
	PY
	mount_perffs aliases.data
	assert_names local global _one the_longest last_label '[unknown]' unsized unsized end
	assert_agrees_with_perf aliases.data
}

@test "every address in the code of the C library has perf's name" {
	symbols_capture libc.data "$(cc -print-file-name=libc.so.6)" <<-'PY'
		libc = Elf(ARGS[0]).map(c)
		hit(c, *(libc.base + address for address in libc.sections[".text"][::61]))
	PY
	mount_perffs libc.data
	assert_match "$MNT/profile/script.txt" ' getenv\+0x'
	assert_agrees_with_perf libc.data
}

@test "PLT entries are named after their targets, as objdump names them" {
	local way tools flags
	local ways=("aarch64-linux-gnu- -O1" "aarch64-linux-gnu- -Wl,-z,pac-plt")
	[[ $(uname -m) != x86_64 ]] || ways+=("x86_64-linux-gnu- -fcf-protection=none" "x86_64-linux-gnu- -Wl,-z,ibtplt")
	command -v aarch64-linux-gnu-gcc >/dev/null || skip "aarch64-linux-gnu-gcc is not installed"
	for way in "${ways[@]}"; do
		read -r tools flags <<<"$way"
		"${tools}gcc" "$flags" -shared -fPIC -o library "$TESTS/programs/symbols_family.c"
		"${tools}objdump" -d -j .plt -j .plt.sec library | sed -En 's/^(\w+) <(\w+@plt)>:$/\1 \2/p' >stubs
		assert_match stubs ' fork@plt$'
		symbols_capture plt.data <<-'PY'
			library = Elf("library").map(c)
			hit(c, *(library.base + int(line.split()[0], 16) + 4 for line in open("stubs")))
		PY
		mount_perffs plt.data
		awk '{ print $2 "+0x4 (library)" }' stubs | assert_frames
		unmount_perffs
	done
}

@test "a Thumb function starts at its even address, and mapping symbols name nothing" {
	command -v arm-linux-gnueabihf-as >/dev/null || skip "arm-linux-gnueabihf-as is not installed"
	local order
	for order in -EL -EB; do
		arm-linux-gnueabihf-as "$order" -o arm.o <<-'END'
			.arm; .type in_arm, %function; in_arm: nop; .word 7; nop
			.thumb; .thumb_func; .type in_thumb, %function; in_thumb: nop; nop; .size in_thumb, 4
		END
		arm-linux-gnueabihf-ld "$order" --build-id -e 0 -o "arm$order" arm.o
		symbols_capture arm.data "arm$order" <<-'PY'
			program = Elf(ARGS[0]).map(c)
			hit(c, *(program.at("in_arm", offset) for offset in (0, 4, 8, 12, 14)))
		PY
		mount_perffs arm.data
		printf "%s (arm$order)\n" in_arm+0x{0,4,8} in_thumb+0x{0,2} | assert_frames
	done
}

@test "a recorded JIT function has the name from its map" {
	record_program jit.data symbols_jit
	local map status=0
	map=$(echo perf-*.map)
	mount_perffs jit.data
	assert_binary "/tmp/$map" missing
	mount_perffs jit.data symfs=.
	assert_folded '^symbols_jit;JS:\*compiled app.js:7 [0-9]+$'
	assert_binary "/tmp/$map" unverified "$map"
	mount_perffs jit.data
	mv "$map" /tmp
	assert_agrees_with_perf jit.data || status=$?
	rm "/tmp/$map"
	assert_equal "$status" 0
}

@test "in a JIT map a later line wins, and lines that make no sense are skipped" {
	printf '%s\n' '1000 100 old' 'garbage' '1200 10' '0x1300 0x10 with prefix' '1080 100 new' >perf-4194399.map
	printf '1400 10 crlf\r\n1500 10 unfinished' >>perf-4194399.map
	symbols_capture jit.data <<-'PY'
		c.mmap2(PID, PID, 0x1000, 0x1000, 0x1000, "//anon")
		hit(c, 0x1010, 0x1090, 0x1200, 0x1301, 0x1400, 0x1500)
	PY
	mount_perffs jit.data symfs=.
	printf '%s (/tmp/perf-4194399.map)\n' old+0x10 new+0x10 '[unknown]' 'with prefix+0x1' crlf+0x0 unfinished+0x0 | assert_frames
}

@test "the running vdso lends its names only if it has the recorded ID" {
	dump_vdso || skip "this process has no vdso"
	local id
	for id in "$(build_id_of vdso)" 0123456789abcdef; do
		symbols_capture "$id.data" "$id" <<-'PY'
			vdso = Elf("vdso").map(c, "[vdso]", base=0x7F0000000000, build_id=ARGS[0])
			hit(c, vdso.at(next(name for name in vdso.symbols if "clock_getres" in name)))
		PY
	done
	mount_perffs "$(build_id_of vdso).data"
	assert_match "$MNT/profile/script.txt" 'clock_getres\+0x0 \(\[vdso\]\)$'
	assert_binary '[vdso]' ok '[vdso]'
	mount_perffs 0123456789abcdef.data
	assert_names '[unknown]'
	assert_binary '[vdso]' mismatch '[vdso]'
}

@test "a mapping that a later one overlaps has its names until then" {
	compile_program spin
	compile_program symbols_library -shared -fPIC
	symbols_capture overlap.data <<-'PY'
		spin = Elf("spin").map(c, time=10)
		hit(c, spin.at("hot"), time=20)
		library = Elf("symbols_library").map(c, time=30)
		hit(c, library.at("library_inner"), time=40)
	PY
	mount_perffs overlap.data
	assert_names hot library_inner
}

@test "a damaged binary never harms the mount" {
	compile_program spin
	symbols_capture damaged.data <<-'PY'
		import random
		pick = random.Random(6)
		spin = Elf("spin")
		whole = open("spin", "rb").read()
		for number in range(400):
		    data = bytearray(whole)
		    # Its headers and dynamic tables are at the start; its symbols and sections at the end.
		    for _ in range(pick.choice([1, 4, 40]) if number else 0):
		        data[pick.randrange(-5000, 1800)] = pick.choice([0, 0x7F, 0xFF, pick.randrange(256)])
		    open(f"copy{number}", "wb").write(data[:pick.randrange(len(data))] if number % 9 == 8 else data)
		    spin.map(c, f"{Path.cwd()}/copy{number}", base=(number + 1) << 24, build_id=None)
		    hit(c, spin.at("hot"))
	PY
	mount_perffs damaged.data
	assert_equal "$(wc -l <"$MNT/profile/script.txt")" 400
	assert_binary copy0 unverified copy0
}
