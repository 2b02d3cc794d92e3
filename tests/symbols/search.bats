#!/usr/bin/env bats
# Where binaries and their debug files are found, and which are refused.

load ../helpers
load symbols

# put FILE PATH: moves it, making the folders.
put() {
	mkdir -p "$(dirname "$2")"
	mv "$1" "$2"
}

split_debug_file() {
	objcopy --only-keep-debug spin spin.dbg
	strip spin
}

@test "a moved binary is missing until filenames says where it is" {
	sample_spin
	mv spin moved
	mount_perffs spin.data
	assert_names '[unknown]' '[unknown]'
	assert_binary spin missing
	echo "$PWD/spin -> $PWD/moved" >>"$MNT/filenames"
	assert_names hot main
	assert_binary moved ok moved
}

@test "a rebuilt binary lends no names, and its row has both IDs" {
	sample_spin
	local recorded
	recorded=$(build_id_of spin)
	compile_program spin -O0
	mount_perffs spin.data
	assert_names '[unknown]' '[unknown]'
	assert_line "$MNT/profile/binaries" "$(printf 'mismatch\t2\t%s\t%s\t%s\t%s' "$recorded" "$(build_id_of spin)" "$PWD/spin" "$PWD/spin")"
}

@test "a file without an ID is refused if one was recorded, and unverified if none was" {
	sample_spin
	objcopy --remove-section .note.gnu.build-id spin
	mount_perffs spin.data
	assert_binary spin mismatch spin
	sample_spin
	mount_perffs spin.data
	assert_names hot main
	assert_binary spin unverified spin
}

@test "symfs finds a binary by full path, by base name and by build ID, past a wrong one" {
	sample_spin /opt/app/spin
	local place id
	id=$(id_path spin)
	mkdir wrong
	(cd wrong && compile_program spin -O0)
	for place in opt/app/spin spin ".build-id/$id" ".debug/.build-id/$id/elf"; do
		put spin "root/$place"
		mount_perffs spin.data symfs=wrong symfs=root
		assert_names hot main
		assert_binary /opt/app/spin ok "root/$place"
		mv "root/$place" spin
	done
}

@test "perf's build-ID cache has the binary after it is rebuilt" {
	command -v perf >/dev/null || skip "perf is not installed"
	sample_spin
	perf buildid-cache --add spin
	local id
	id=$(id_path spin)
	rm spin
	compile_program spin -O0
	mount_perffs spin.data
	assert_names hot main
	assert_binary spin ok "home/.debug/.build-id/$id/elf"
}

@test "short, padded and long IDs match, also as the names of folders" {
	local style id
	for style in md5 0x0123456789abcdef "0x$(printf '%02x' {1..32})"; do
		compile_program spin "-Wl,--build-id=$style"
		symbols_capture spin.data <<-'PY'
			spin = Elf("spin").map(c, "/opt/padded", build_id=None)
			c.build_id(spin.id[:40], "/opt/padded", sized=False)
			hit(c, spin.at("hot"))
			spin.map(c, "/opt/exact", base=0x20000000, build_id=spin.id[:40])
			hit(c, spin.at("main"))
		PY
		id=$(id_path spin)
		put spin "root/.build-id/${id:0:41}"
		mount_perffs spin.data symfs=root
		assert_names hot main
	done
}

@test "two builds under one name are told apart by the IDs in their mappings" {
	compile_program spin -O0
	put spin old/spin
	compile_program spin
	symbols_capture two.data <<-'PY'
		for base, path in (1 << 24, "old/spin"), (2 << 24, "spin"):
		    spin = Elf(path)
		    offset, address, size = spin.code[0]
		    c.mmap2(PID, PID, base + address, size, offset, f"{Path.cwd()}/spin", build_id=spin.id)
		    hit(c, base + spin.at("hot"))
	PY
	mount_perffs two.data
	assert_names '[unknown]' hot
	mount_perffs two.data symfs=old
	assert_names hot hot
}

@test "a deleted file is taken from its old path only if its ID vouches for it" {
	sample_spin "$PWD/spin (deleted)"
	mount_perffs spin.data
	assert_binary 'spin (deleted)' ok spin
	compile_program spin -Wl,--build-id=none
	sample_spin "$PWD/spin (deleted)"
	mount_perffs spin.data
	assert_binary 'spin (deleted)' missing
}

@test "a stripped binary has the names of its debug link, and agrees with perf" {
	record_program spin.data spin -g
	split_debug_file
	objcopy --add-gnu-debuglink spin.dbg spin
	local place
	for place in spin.dbg .debug/spin.dbg; do
		[[ -e $place ]] || put spin.dbg "$place"
		mount_perffs spin.data
		assert_match "$MNT/profile/script.txt" ' hot\+0x'
		assert_agrees_with_perf spin.data
	done
}

@test "a debug link leads only to a file with the same ID or, without one, the same checksum" {
	local style
	for style in sha1 none; do
		compile_program spin "-Wl,--build-id=$style"
		sample_spin
		split_debug_file
		objcopy --add-gnu-debuglink spin.dbg spin
		mount_perffs spin.data
		assert_names hot main
		cc -g -o spin.dbg "-Wl,--build-id=$style" "$TESTS/programs/spin.c"
		mount_perffs spin.data
		assert_names '[unknown]' '[unknown]'
	done
}

@test "a debug file is found by build ID, and is enough without its binary" {
	local flag place
	for flag in -pie -no-pie -Wl,-z,noseparate-code,-z,max-page-size=0x10000; do
		compile_program spin "$flag"
		sample_spin
		split_debug_file
		place=root/usr/lib/debug/.build-id/$(id_path spin).debug
		put spin.dbg "$place"
		mount_perffs spin.data symfs=root
		assert_names hot main
		rm spin
		mount_perffs spin.data symfs=root
		printf '%s+0x4 (spin)\n' hot main | assert_frames
		assert_binary spin ok "$place"
	done
}

@test "MiniDebugInfo adds to the dynamic symbols" {
	compile_program symbols_library -shared -fPIC
	symbols_capture library.data <<-'PY'
		library = Elf("symbols_library").map(c)
		hit(c, library.at("library_entry"), library.at("library_inner"))
	PY
	objcopy --only-keep-debug symbols_library mini
	objcopy --strip-all --keep-symbol library_inner mini
	xz mini
	strip symbols_library
	mount_perffs library.data
	assert_names library_entry '[unknown]'
	objcopy --add-section .gnu_debugdata=mini.xz symbols_library
	mount_perffs library.data
	assert_names library_entry library_inner
}

@test "a binary that names nothing is no-symbols" {
	compile_program spin -static
	sample_spin
	strip spin
	mount_perffs spin.data
	assert_names '[unknown]' '[unknown]'
	assert_binary spin no-symbols spin
}

@test "names stay the same after the binary is cut or deleted" {
	sample_spin
	mount_perffs spin.data
	assert_binary spin ok spin
	truncate -s 100 spin
	assert_names hot main
	rm spin
	assert_line "$MNT/events/cycles/folded" 'app;hot 1'
}

@test "a FIFO, a device, a folder, a link loop or a file in the mount itself is missing" {
	mkfifo fifo
	ln -s loop loop
	new_mountpoint
	ln -s "$MNT/profile" door
	local name names=("$PWD"/{fifo,loop,home,door/binaries} /dev/null /proc/self/status "$MNT/profile/script.txt" relative)
	symbols_capture odd.data "${names[@]}" <<-'PY'
		for number, name in enumerate(ARGS, 1):
		    c.mmap2(PID, PID, number << 20, 0x1000, 0, name)
		    hit(c, number << 20)
	PY
	"$PERFFS" odd.data "$MNT" 3>&-
	timeout 20 cat "$MNT/profile/binaries"
	for name in "${names[@]}"; do
		assert_binary "${name#"$PWD/"}" missing
	done
}

@test "links and dots in a path are followed" {
	sample_spin "$PWD/a/link/.././/c/spin"
	put spin b/real
	mkdir -p a b/inner b/c
	ln -s "$PWD/b/inner" a/link
	ln -s ../real b/c/spin
	mount_perffs spin.data
	assert_names hot main
}

@test "thousands of binaries need only a few descriptors" {
	compile_program spin
	symbols_capture many.data <<-'PY'
		spin = Elf("spin")
		for number in range(1, 3001):
		    path = Path.cwd() / f"copy{number}"
		    path.write_bytes(Path("spin").read_bytes()) if number % 10 == 0 else path.symlink_to("spin")
		    hit(c, spin.map(c, str(path), base=number << 24).at("hot"))
	PY
	(ulimit -n 64 && "$PERFFS" cat many.data events/cycles/folded >folded)
	assert_text folded <<<'app;hot 3000'
}
