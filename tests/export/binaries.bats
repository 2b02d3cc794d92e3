#!/usr/bin/env bats
# export/binaries.tar: the files that were hit, by build ID.

load ../helpers
load export

# folder_of FILE: its place in the archive.
folder_of() {
	readelf -n "$1" | sed -nE 's|.*Build ID: (..)(.*)|.build-id/\1/\2|p'
}

@test "unpacked, the archive serves as symfs and as perf's cache" {
	compile_program spin
	objcopy --only-keep-debug spin spin.debug
	strip spin
	objcopy --add-gnu-debuglink=spin.debug spin
	record_program capture spin -g
	mount_perffs capture
	assert_equal "$(stat -c %s "$MNT/export/binaries.tar")" "$(wc -c < <(cat "$MNT/export/binaries.tar"))"
	mkdir unpacked
	assert_prints tar -x -C unpacked -f "$MNT/export/binaries.tar" </dev/null
	cmp spin "unpacked/$(folder_of spin)/elf"
	cmp spin.debug "unpacked/$(folder_of spin)/debug"
	cp "$MNT/events/cpu-clock:u/folded" before
	rm spin spin.debug
	assert_same before <("$PERFFS" cat -o symfs=unpacked capture events/cpu-clock:u/folded)
	assert_match before ';hot '
	assert_match <(perf --buildid-dir unpacked script -i capture -F ip,sym) ' hot$'
}

@test "only a file that was hit and has the capture's build ID goes in" {
	local name
	for name in hit other unlisted changed unused; do
		compile_program spin "-Wl,--build-id=0x$(sha1sum <<<$name | cut -c 1-40)"
		mv spin $name
	done
	echo private >text
	build_capture capture "$PWD" <<'PY'
import hashlib
c.event("cycles")
for n, name in enumerate(["hit", "other", "unlisted", "changed", "text", "unused"], 1):
    path = f"{ARGS[0]}/../{ARGS[0].split('/')[-1]}/{name}"
    c.mmap2(n, n, 0x1000, 0x1000, 0x1000, path, time=1)
    if name != "unlisted":
        c.build_id("00" * 19 + "01" if name == "changed" else hashlib.sha1(name.encode() + b"\n").hexdigest(), path)
    if name != "unused":
        c.sample(ip=0x1010, pid=n, time=2, period=1)
PY
	take export/{binaries.tar,left-out}
	assert_prints tar -t -f binaries.tar <<<"$(folder_of hit)/elf"$'\n'"$(folder_of other)/elf"
	assert_match left-out $'^binaries.tar\t1\tbinary without a build ID in the capture\t.*/unlisted$'
	assert_equal "$(grep -c ^binaries.tar left-out)" 3
	take where/pid=2/export/binaries.tar
	assert_prints tar -t -f binaries.tar <<<"$(folder_of other)/elf"

	mount_perffs capture
	stat "$MNT/export/binaries.tar"
	cp text hit
	run ! cat "$MNT/export/binaries.tar"
	[[ $output != *private* ]]
}

@test "the manual's commands for sharing work" {
	record_program capture spin -g
	mount_perffs capture
	ln -s "$MNT" mnt
	run_documented sharing.md 'To send one process' >printed
	assert_equal "$(grep -cE '(\[\.\] |'$'\t'')hot\b' printed)" 2
	run_documented sharing.md 'Saving the key'
	assert_match <("$PERFFS" cat named.data profile/top) $'\thot\t'
}
