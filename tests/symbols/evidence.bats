#!/usr/bin/env bats
# Which file ran, where a build ID does not tell.

load ../helpers
load symbols

# build OUT NAME [FLAG...]: programs that differ only in the name of their busy function.
build() {
	cc -o "$1" -x c "${@:3}" - <<-END
		void $2(void) { for (volatile int i = 0; i < 20000000; i++); }
		int main(void) { $2(); }
	END
}

# record OPTION_OR_COMMAND...: ends a tick before files change again.
record() {
	need_perf_record
	perf record -q -N --no-bpf-event -e cpu-clock:u -o perf.data "$@"
	sleep 0.02
}

assert_stale() {
	mount_perffs perf.data
	assert_binary app stale app
	assert_no_match "$MNT/profile/script.txt" _work
}

@test "without IDs, a program that was rebuilt, overwritten or swapped lends no names" {
	local change
	for change in 'rm app; cp new app' 'cp new app' 'mv new app'; do
		build new new_work
		build app old_work
		record -z ./app
		mount_perffs perf.data
		assert_binary app unverified app
		eval "$change"
		assert_stale
	done
}

@test "the user's word still lends, and a save does not revive what it leaves alone" {
	build app old_work
	cp app other
	record -z sh -c './app; ./other'
	mkdir kept
	cp app kept
	build new new_work
	cp new new2
	mv new app
	mv new2 other
	mount_perffs perf.data symfs=kept
	assert_folded '^app;old_work '
	sleep 0.02
	mount_perffs perf.data
	echo "$PWD/app -> $PWD/kept/app" >>"$MNT/filenames"
	assert_folded '^app;old_work '
	assert_binary other stale other
	cp perf.data copy.data
	mount_perffs copy.data
	assert_folded '^app;old_work '
}

@test "a copied capture cannot tell a rebuilt program from a copy, and says so" {
	build app old_work
	record -z ./app
	cp app kept
	mount_perffs perf.data
	echo "$PWD/app -> $PWD/kept" >>"$MNT/filenames"
	assert_no_match "$MNT/problems" area=symbols
	build new new_work
	mv new app
	sleep 0.02
	cp perf.data.orig copy.data
	mount_perffs copy.data
	assert_match "$MNT/problems" "area=symbols subject=$PWD/app cause=.this is not the file that ran"
}

@test "that doubt has one line, however many builds ran" {
	build app old_work
	cp app first
	cp app second
	cp app third
	record -z sh -c 'mv first app; ./app; ln app kept; mv second app; ./app'
	mv third app
	sleep 0.02
	cp perf.data copy.data
	mount_perffs copy.data
	assert_equal "$(grep -c "subject=$PWD/app cause=.this is not the file" "$MNT/problems")" 1
}

@test "a copied capture still refuses a program of another size" {
	build app old_work
	record -z ./app
	build new new_work -static
	mv new app
	sleep 0.02
	cp perf.data copy.data
	mv copy.data perf.data
	assert_stale
}

@test "an inode's generation shows that its number was used again" {
	compile_program spin
	local generation
	generation=$(lsattr -v spin) || skip "this file system has no generations"
	local case
	for case in '0 unverified' '1 stale'; do
		symbols_capture perf.data "${generation%% *}" "${case% *}" <<-'PY'
			import os
			status = os.stat("spin")
			identity = dict(maj=os.major(status.st_dev), min=os.minor(status.st_dev), ino=status.st_ino)
			hit(c, Elf("spin").map(c, build_id=None, ino_generation=int(ARGS[0]) ^ int(ARGS[1]), **identity).at("hot"))
		PY
		mount_perffs perf.data
		assert_binary spin "${case#* }" spin
	done
}

@test "of two programs under one path, only the one that is still there has names" {
	local ids
	for ids in --no-buildid-cache --no-buildid; do
		build app old_work
		build new new_work
		cp app first
		record "$ids" sh -c './app; mv new app; ./app'
		mount_perffs perf.data
		cat "$MNT/profile/script.txt" >script.txt
		assert_equal "$(awk '/new_work/ { print $2 }' script.txt | uniq | wc -l)" 1
		assert_match "$MNT/profile/binaries" "^stale.*$PWD/app"
		mkdir -p kept
		mv first kept/app
		mount_perffs perf.data symfs=kept
		assert_folded ';old_work '
	done
}

@test "a program that is replaced in the recording does not get the names of its successor" {
	local case
	for case in '--no-buildid-cache mv' '--no-buildid mv' '--no-buildid cp'; do
		build app old_work
		build new new_work
		record -k mono "${case% *}" sh -c "./app; sleep 0.02; ${case#* } new app; sleep 0.02"
		assert_stale
	done
}

@test "containers that share an image keep their names, and one with another program has none" {
	compile_program spin
	symbols_capture perf.data <<-'PY'
		spin = Elf("spin")
		offset, address, size = spin.code[0]
		c.mmap2(PID, PID, 4 << 24, size + 0x100000, offset, spin.path, min=54, ino=13)
		hit(c, (4 << 24) + spin.symbols["hot"] - address)
		for number, (device, inode) in enumerate([(53, 12), (51, 11), (52, 11)], 1):
		    hit(c, spin.map(c, base=number << 24, min=device, ino=inode).at("hot"))
	PY
	mount_perffs perf.data
	assert_names '[unknown]' hot hot hot
}

@test "a library that rpm replaced is found under its former name, by its ID" {
	sample_spin "$PWD/spin;5f3a1b2c (deleted)"
	mount_perffs spin.data
	assert_names hot main
	compile_program spin -O0
	mount_perffs spin.data
	assert_names '[unknown]' '[unknown]'
}

@test "text that was moved to anonymous memory keeps its names, unless a JIT compiler lists it" {
	compile_program spin
	compile_program symbols_library -shared -fPIC
	symbols_capture perf.data <<-'PY'
		def cover(program, symbol, time, name="//anon", prot=5):
		    c.mmap2(PID, PID, program.at(symbol) & -PAGE, 0x100, 0, name, prot=prot, time=time)
		    c.mmap2(PID, PID, program.at(symbol), 1, 0, name, prot=prot, time=time)
		    hit(c, program.at(symbol), time=time + 1)
		spin = Elf("spin").map(c, time=1)
		library = Elf("symbols_library").map(c, base=1 << 32, time=2)
		cover(spin, "hot", 10, prot=7)
		cover(spin, "warm", 20, "/anon_hugepage (deleted)")
		cover(library, "library_inner", 30)
		cover(library, "library_inner", 40, prot=7)
		cover(spin, "main", 50)
		Path(f"perf-{PID}.map").write_text(f"{spin.at('main'):x} 10 compiled\n")
		c.comm(PID, PID, "next", exec=True, time=60)
		cover(spin, "hot", 70)
	PY
	mount_perffs perf.data symfs=.
	assert_names hot warm library_inner '[unknown]' compiled '[unknown]'
}

@test "text that was moved before the recording is known by what lies around it" {
	echo '.zero 0x1000; middle: .zero 0x2000' | assemble program
	symbols_capture perf.data <<-'PY'
		program = Elf("program")
		offset, address, size = program.code[0]
		for page, name in enumerate([program.path, "//anon", program.path]):
		    c.mmap2(PID, PID, address + page * PAGE, PAGE, offset + page * PAGE if page != 1 else 0, name)
		hit(c, program.at("middle", 0x800))
	PY
	mount_perffs perf.data
	assert_frames <<<'middle+0x800 (program)'
	assert_equal "$(grep -c program "$MNT"/processes/*/maps)" 2
}

@test "a guest's process is not the host's that has its pid" {
	compile_program spin
	symbols_capture perf.data <<-'PY'
		spin = Elf("spin").map(c)
		c.comm(PID, PID, "guest", mode="guest_user", time=5)
		spin.map(c, "/in/guest", mode="guest_user", time=6)
		hit(c, spin.at("hot"))
		hit(c, spin.at("hot"), mode="guest_user")
	PY
	mount_perffs perf.data
	assert_equal "$(tail -n +2 "$MNT/profile/samples.tsv" | cut -f 5,10 | xargs)" 'app hot guest [unknown]'
}

@test "the running kernel and its vdso name a capture without IDs only if they recorded it" {
	dump_vdso || skip "this process has no vdso"
	local addresses case
	addresses=$(awk '$3 ~ /^(_text|schedule|_etext)$/ { print $1 }' /proc/kallsyms | xargs)
	[[ $addresses == *[1-9a-f]*' '*' '* ]] || skip "/proc/kallsyms hides its addresses"
	for case in 'pass:2' 'c.hostname("elsewhere"):0' 'c.osrelease("0.1"):0' 'c.killed = True:2' 'c.killed = True; end += 1:0' \
		'moved = 1 << 21:2' 'moved = 1 << 21; end += 1:1'; do
		symbols_capture perf.data "$addresses" "${case%:*}" <<-'PY'
			import os
			start, address, end = (int(word, 16) for word in ARGS[0].split())
			moved = 0
			c.hostname(os.uname().nodename)
			c.osrelease(os.uname().release)
			exec(ARGS[1])
			c.mmap(-1, 0, start + moved, end - start, start + moved, "[kernel.kallsyms]_text", mode="kernel")
			hit(c, address + moved, mode="kernel")
			vdso = Elf("vdso").map(c, "[vdso]", base=0x7F0000000000, build_id=None)
			hit(c, vdso.at(next(name for name in vdso.symbols if "clock_getres" in name)))
		PY
		"$PERFFS" cat perf.data profile/binaries >binaries
		assert_equal "$case $(grep -c ^unverified binaries)" "$case ${case#*:}"
	done
}
