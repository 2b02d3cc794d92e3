#!/usr/bin/env bats
# The commands of docs/editing.md, as they stand there.

load ../helpers
load saving

setup() {
	common_setup
	need_fuse
	make_capture
	cd disk || return
	MNT=$(realpath mnt)
	MOUNTS+=("$MNT")
}

recipe() {
	run_documented editing.md "$1"
}

mounted_recipe() {
	"$PERFFS" perf.data "$MNT" 3>&-
	recipe "$1"
}

names_in() {
	"$PERFFS" cat "$1" filenames | xargs
}

@test "every block of commands has a test here" {
	assert_equal "$(grep -c '^```sh' "$TESTS/../docs/editing.md")" "$(grep -cE '^\s(mounted_)?recipe .[A-Z]' "$BATS_TEST_FILENAME")"
}

@test "the first example" {
	recipe 'Editing a capture'
	assert_equal "$(names_in perf.data)" '/srv/build/server /lib/libc.so /srv/build/plugin.so'
}

@test "rename one file" {
	mounted_recipe 'Rename one file'
	assert_equal "$(names_in perf.data)" '/srv/build/server /lib/libc.so /app/plugin.so'
}

@test "use a container's root" {
	mounted_recipe "Use a container's binaries"
	assert_equal "$(names_in perf.data)" "$PWD/rootfs/app/server $PWD/rootfs/lib/libc.so $PWD/rootfs/app/plugin.so"
}

@test "accept a rebuilt binary" {
	compile_program spin "-Wl,--build-id=0x$NEW_ID"
	mv spin server
	mounted_recipe 'Accept a rebuilt binary'
	assert_line mnt/buildids "$NEW_ID /app/server"
}

@test "remove an ID" {
	mounted_recipe 'Remove an ID'
	assert_text mnt/buildids <<<"$LIBRARY_ID /lib/libc.so"
}

@test "edit in a script" {
	recipe 'Edit in a script'
	assert_equal "$(names_in perf.data)" '/srv/build/server /lib/libc.so /srv/build/plugin.so'
}

@test "make an edited copy" {
	recipe 'Leave the capture alone'
	assert_equal "$(names_in edited.data)" '/srv/build/server /lib/libc.so /app/plugin.so'
	cmp perf.data ../original
}
