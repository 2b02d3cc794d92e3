#!/usr/bin/env bats
# A writer that fails halfway costs no ID and no name.
# shellcheck disable=SC2016,SC2094 # Quoted scripts expand their own variables, and one file is opened several times.

load ../helpers
load saving

# A capture with six IDs, mounted; ./list has them. $F is its `buildids`.
setup() {
	common_setup
	mkdir disk
	build_capture disk/perf.data <<'PY'
c.event("cycles", sample_type="ip tid time")
for n, name in enumerate(["//anon", "[heap]", "[vdso]", "/memfd:code (deleted)"] + [f"/lib/lib{n}.so.1" for n in range(6)]):
    c.mmap2(7, 7, 0x1000 * n, 0x1000, 0, name, time=1)
for n in range(6):
    c.build_id(f"a{n}" * 20, f"/lib/lib{n}.so.1")
PY
	cp disk/perf.data original
	mount_perffs disk/perf.data
	export F=$MNT/buildids
	cat "$F" >list
}

assert_ids() {
	on_disk buildids >ids
	assert_equal "$(wc -l <ids)" "$1"
}

# Logs to stderr, which makes the shell close a copy of its descriptor at every line. It kills itself after $1 lines.
LOOP='n=0; while read -r line; do echo "$line"; echo done >&2; n=$((n + 1)); [ $n != "$1" ] || kill -"$2" $$; done <list >"$F"'

@test "a shell loop that is killed saves nothing" {
	for shell in bash dash; do
		for signal in TERM KILL; do
			run ! "$shell" -c "$LOOP" loop 5 "$signal"
			assert_match "$MNT/last-save" '^refused: buildids: the writer was killed'
		done
	done
	unmount_perffs
	assert_untouched
}

@test "a shell loop saves once, before the shell goes on, and not at all if it changes nothing" {
	for shell in bash dash; do
		"$shell" -c "$LOOP" loop never
	done
	assert_untouched
	assert_text "$MNT/last-save" </dev/null
	sed -i s/^a/b/ list
	bash -c "$LOOP"'; cmp list "$F"' loop never
	assert_equal "$(grep -c '^changed build ID' "$MNT/last-save")" 6
}

@test "each of a shell's open files is saved at its own last close" {
	exec {first}>>"$F" {second}>>"$F" {reader}<"$F"
	echo '01 /first' >&"$first"
	echo '02 /second' >&"$second"
	assert_untouched
	exec {first}>&-
	echo '03 /third' >&"$second"
	assert_ids 7
	exec {second}>&-
	assert_ids 9
	exec {reader}<&-
}

@test "the opener's close saves nothing of a child that is still writing" {
	mkfifo written go
	bash -c 'exec >"$F"; sh -c "head -n 5 list >five; echo \"\$(cat five)\"; : >written; : <go; tail -n 1 list" & : <written' 3>&-
	cmp disk/perf.data original
	: >go
	unmount_perffs
	assert_untouched
}

@test "a streamed list that stops short is refused, with the ways to mean it" {
	for command in 'head -n 4 list >"$F"' 'timeout 0.1 sh -c "head -n 2 list; exec sleep 9" | tee "$F"' \
		'{ echo "# note"; grep -v lib0 "$F"; } >"$F"' 'echo "aabb /bin/new" >"$F"' 'echo "aabb /lib/lib5.so.1" >"$F"' \
		'/usr/bin/python3 -S -c "
with open(\"$F\", \"w\") as out:
    out.writelines(open(\"list\").readlines()[:2])
    raise ValueError"'; do
		run ! tee -a "$F" <<<'the last refusal'
		run bash -c "$command"
		assert_match "$MNT/last-save" '^refused: buildids: the text lacks [2-6] of the list.s 6 lines.*sed -i or an editor.*"# end"$'
	done
	head -n 2 list >short
	run ! cp short "$F"
	[[ $output == *'Bad message'* ]]
	assert_refusal 1 'lacks 4 of' "$PERFFS" write disk/perf.data buildids <short
	assert_untouched
}

@test "removals that are plainly meant go through, down to the last ID" {
	grep -v -e lib1 -e lib2 -e lib5 list >"$F"
	assert_ids 3
	for end in $'# end\n' '#END' $'  # End \r\n\r\n'; do
		cp list "$F"
		printf '%s\n%s' "$(head -n 2 list)" "$end" >"$F"
		assert_ids 2
	done
	cp list "$F"
	head -n 3 list | dd of="$F" conv=fsync status=none
	assert_ids 3
	sed -i '2,$d' "$F"
	assert_ids 1
	sed -i d "$F"
	assert_ids 0
}

@test "vim removes every ID" {
	need vim
	vim -es -u NONE -i NONE -c 'set nocp' -c %d -c wq "$F" </dev/null
	assert_ids 0
}

@test "a text that is cut anywhere in its last name is refused" {
	on_disk filenames >names
	sed 's,/lib/,/sysroot/lib/,' names >prefixed
	sed 's/^a/b/' list >new-ids
	echo '/lib/lib5.so.1 -> /srv/lib5.so.1' >arrow
	for text in buildids:list:14 buildids:new-ids:14 filenames:names:14 filenames:prefixed:14 filenames:arrow:10; do
		IFS=: read -r name file longest <<<"$text"
		for cut in 2 5 "$longest"; do
			head -c "-$cut" "$file" >piece
			refused 'line [0-9]+: .*cut inside this name' cp piece "$MNT/$name"
		done
	done
	assert_untouched
}

@test "a whole last line needs no newline, and a shorter name needs only that" {
	printf '/lib/lib0.so.1 -> /srv/lib0.so.1' | tee -a "$MNT/filenames"
	printf '/lib/lib1.so.1 -> /lib/other' | tee -a "$MNT/filenames"
	printf '/lib/lib2.so.1 -> /lib/lib2.so\n' | tee -a "$MNT/filenames"
	printf '/lib/lib3.so.1 -> /lib/lib3.so # shorter' | tee -a "$MNT/filenames"
	printf %s "$(sed s/^a/b/ "$F")" >whole
	cp whole "$F"
	assert_line "$MNT/filenames" /srv/lib0.so.1 /lib/other /lib/lib2.so /lib/lib3.so
	assert_equal "$(grep -c ^b "$F")" 6
}

@test "what is no file keeps its name under a prefix, with a note" {
	sed -i 's,^,/sysroot,' "$MNT/filenames"
	assert_line "$MNT/filenames" //anon '[heap]' '[vdso]' '/memfd:code (deleted)' /sysroot/lib/lib0.so.1
	assert_equal "$(grep -c '^note: .* is no file, and keeps its name$' "$MNT/last-save")" 4
	echo '//anon -> /tmp/code' >>"$MNT/filenames"
	assert_text "$MNT/last-save" <<<$'unchanged: filenames\nnote: //anon is no file, and keeps its name'
	echo '[vdso] -> /tmp/vdso.so' >>"$MNT/filenames"
	assert_line "$MNT/filenames" /tmp/vdso.so
	assert_equal "$("$PERFFS" write original filenames <<<'//anon -> /tmp/code')" 'note: //anon is no file, and keeps its name'
}
