#!/usr/bin/env bats
# The command line, apart from mounting.

load ../helpers

@test "--help names every subcommand and option" {
	"$PERFFS" --help >help.txt 2>errors.txt
	for word in 'perffs ls' 'perffs cat' MOUNTPOINT sizes=lazy fusermount3; do
		assert_match help.txt "$word"
	done
	assert_text errors.txt </dev/null
}

@test "--version is the project's" {
	version=$(grep -oP "^\s*version: '\K[0-9.]+" "$TESTS/../meson.build")
	"$PERFFS" --version >version.txt
	assert_match version.txt "^perffs $version\b"
}

@test "wrong usage exits 2 with one line" {
	assert_refusal 2 'help' "$PERFFS"
	assert_refusal 2 'help' "$PERFFS" "$DEMO"
	assert_refusal 2 'help' "$PERFFS" "$DEMO" a b
	assert_refusal 2 'help' "$PERFFS" ls
	assert_refusal 2 'help' "$PERFFS" cat "$DEMO"
	assert_refusal 2 'frobnicate' "$PERFFS" --frobnicate "$DEMO" mnt
	assert_refusal 2 'colour' "$PERFFS" ls -o colour "$DEMO"
	assert_refusal 2 'colour' "$PERFFS" -o colour "$DEMO" mnt
	assert_refusal 2 'sizes= takes exact or lazy' "$PERFFS" -o sizes=roughly "$DEMO" mnt
	[[ ! -e mnt ]]
}

@test "ls and cat give the tree that a mount gives" {
	mount_perffs "$DEMO"
	while read -r directory; do
		diff <("$PERFFS" ls "$DEMO" "$directory" | tr -d / | sort) <(find "$MNT/$directory" -mindepth 1 -maxdepth 1 -printf '%f\n' | sort)
	done < <(find "$MNT" -type d -printf '%P\n')
	mapfile -t files < <(find "$MNT" -type f -printf '%P\n')
	((${#files[@]} > 20))
	cmp <("$PERFFS" cat "$DEMO" "${files[@]}") <(cd "$MNT" && cat "${files[@]}")
}

@test "a path may be written as in a shell" {
	for path in attrs/0 /attrs/0 ./attrs//0; do
		"$PERFFS" cat "$DEMO" "$path" >attr.txt
		assert_line attr.txt 'name: cpu-clock:u'
	done
	assert_equal "$("$PERFFS" ls "$DEMO" attrs/)" 0
}

@test "ls of a file or a link prints its path" {
	for path in header records/sample.txt events/cpu-clock:u/attr; do
		"$PERFFS" ls "$DEMO" "$path" >listed
		assert_text listed <<<"$path"
	done
	assert_refusal 1 'header is not a directory' "$PERFFS" ls "$DEMO" header/x
}

@test "a wrong path exits 1 and is named" {
	assert_refusal 1 'records/nothing.txt' "$PERFFS" cat "$DEMO" records/nothing.txt
	assert_refusal 1 'nowhere' "$PERFFS" ls "$DEMO" nowhere
	assert_refusal 1 'records.*directory' "$PERFFS" cat "$DEMO" records
	assert_refusal 1 'header/x' "$PERFFS" cat "$DEMO" header/x
}

@test "cat reports output that it could not write" {
	cat_to_full_disk() {
		"$PERFFS" cat "$DEMO" "$1" >/dev/full
	}
	assert_refusal 1 'No space left' cat_to_full_disk header
	assert_refusal 1 'No space left' cat_to_full_disk records/sample.txt
}

@test "a capture can come from standard input, a pipe or a FIFO" {
	"$PERFFS" cat "$DEMO" records/sample.txt >expected.txt
	assert_equal "$(wc -l <expected.txt)" 197
	"$PERFFS" cat - records/sample.txt <"$DEMO" | cmp - expected.txt
	dd if="$DEMO" bs=100 status=none | "$PERFFS" cat - records/sample.txt | cmp - expected.txt
	mkfifo fifo
	cat "$DEMO" >fifo 3>&- &
	"$PERFFS" cat fifo records/sample.txt | cmp - expected.txt
}

@test "a missing capture is named" {
	assert_refusal 1 'absent.data.*No such file' "$PERFFS" ls absent.data
	assert_refusal 1 'absent.data.*No such file' "$PERFFS" absent.data mnt
	[[ ! -e mnt ]]
}

@test "a file that is no capture is refused with what it looks like" {
	: >a
	printf 'spin  4242 [001]  100.000250:  250000 cpu-clock:u:  55d0c1a0 hot+0x10 (/opt/demo/spin)\n' >b
	gzip <"$DEMO" >c
	xz <"$DEMO" >d
	zstd <"$DEMO" >e
	cp "$PERFFS" f
	mkdir g
	head -c 4096 /dev/zero >h
	assert_refusal 1 ' a: .*empty' "$PERFFS" ls a
	assert_refusal 1 ' b: .*text' "$PERFFS" ls b
	assert_refusal 1 ' c: .*gzip' "$PERFFS" ls c
	assert_refusal 1 ' d: .*xz' "$PERFFS" ls d
	assert_refusal 1 ' e: .*zstd' "$PERFFS" ls e
	assert_refusal 1 ' f: .*ELF' "$PERFFS" ls f
	assert_refusal 1 ' g: .*directory' "$PERFFS" ls g
	assert_refusal 1 ' h: ' "$PERFFS" ls h
	assert_refusal 1 ' c: .*gzip' "$PERFFS" c mnt
	[[ ! -e mnt ]]
}

@test "an odd file name cannot add a line or a terminal control to a message" {
	assert_refusal 1 'No such file' "$PERFFS" ls $'two\nlines\e[2J'
	run ! grep -q $'\e' refusal.err
}
