perffs(1)

# NAME

perffs - mount a perf.data capture as a tree of text files

# SYNOPSIS

*perffs* [*-f*] [*-o* _OPTIONS_] _CAPTURE_ _MOUNTPOINT_++
*perffs ls* [*-o* _OPTIONS_] _CAPTURE_ [_PATH_]++
*perffs cat* [*-o* _OPTIONS_] _CAPTURE_ _PATH_...++
*perffs write* [*-o* _OPTIONS_] _CAPTURE_ _PATH_ < _TEXT_

# DESCRIPTION

*perffs* shows a capture from *perf-record*(1) or simpleperf as files for ls, cat
and grep: its records, and profiles that say where the time went, what changed
and why a program waits. *perffs*(5) lists them, as does the file _README_ in
the tree. Saving _buildids_ or _filenames_ rewrites the capture.

_CAPTURE_ is a file, a perf directory, a FIFO, or *-* for standard input. The
last two are copied to a temporary file, and can be saved only with *output=*.

The first form returns once the tree answers. A missing _MOUNTPOINT_ is created,
and removed at unmount. It must not hold the capture, the output or the
temporary folder, lie inside the capture, or be a FUSE mount already.
*fusermount3 -u*, *umount*, SIGINT, SIGTERM and SIGHUP end the mount. If a
killed daemon leaves it behind, as it does for users other than root with
fusermount3 3.14, *fusermount3 -u* clears it.

The other forms need no FUSE:

*ls*
	Lists a directory of the tree, by default the root. For a file or a link
	it prints the path, as *ls*(1) does.

*cat*
	Prints files of the tree.

*write*
	Saves standard input as _buildids_ or _filenames_, and prints what has
	changed. A long save shows its progress if standard error is a terminal.

*ls* and *cat* follow links, and take a name that does not exist as a glob.

# OPTIONS

*-f*
	Stay in the foreground, and print failures on standard error. A daemon
	sends them to *syslog*(3).

*-h*, *--help*
	Show the usage.

*-V*, *--version*
	Show the version.

*-o* takes a list separated by commas, and may be repeated. A backslash keeps a
comma in a path.

*ro*
	Refuse saves. A mount is also read-only where the capture cannot be
	replaced; _last-save_ then gives the reason.

*output=*_PATH_
	Save to _PATH_, and leave _CAPTURE_ as it is. A file that is already at
	_PATH_ is kept as _PATH.orig_.

*nobackup*
	Keep no _.orig_ file.

*symfs=*_DIR_
	Also look for binaries in _DIR_: by full path, by base name and by build
	ID. May be repeated.

*vmlinux=*_FILE_, *kallsyms=*_FILE_
	The kernel's code and symbols.

*debuginfod*
	Fetch missing binaries and debug files from the servers in
	*DEBUGINFOD_URLS*. Without this option, perffs makes no network request.

*inlines=off*
	Show no inlined functions and no source lines, and read no debug
	information for them. The default is *inlines=on*.

*base=*_CAPTURE_
	The capture that _diff_ and _diff.svg_ compare with. It is never written.

*redact=md5*
	_export/redacted.data_ names things by MD5 prefix instead of by number. A
	name that can be guessed can then be recognised. The default is
	*redact=numbers*.

*follow*
	Keep up with a capture that grows or is replaced, and mount a pipe before
	it ends. Open files under _records/_ and _jsonl/_ grow, so *tail -f* works.
	Saves are refused until the recorder has finished. Only for a mount.

*sizes=lazy*
	Files that need a pass over the capture report size 0, as in _/proc_, so
	that *stat*(2) never waits. Tools that trust sizes, such as tar and rsync,
	then see empty files. The default is *sizes=exact*.

*allow_other*, *allow_root*
	Let in other users, or root. They can read the tree only if they could
	read the capture when it was mounted, and only root among them can save.
	See *mount.fuse3*(8).

The usual options of *fstab*(5) are accepted too.

# ENVIRONMENT

*TMPDIR*
	Where piped and compressed captures are unpacked. The default is _/tmp_.

*PERF_BUILDID_DIR*
	perf's cache of binaries. The default is _~/.debug_.

*DEBUGINFOD_URLS*, *DEBUGINFOD_TIMEOUT*, *DEBUGINFOD_MAXTIME*
	With *-o debuginfod*: the servers, the seconds that one may take to
	answer (30), and the seconds for a whole file (600). See
	*debuginfod-client-config*(7) for more.

# FILES

_.CAPTURE.perffs-new_
	A save that is killed around its rename can leave this beside the capture.
	The next save, or mount that is not read-only, removes it.

# EXIT STATUS

0 on success, 1 on failure, and 2 for wrong usage. A failure is one line on
standard error.

# EXAMPLES

See where the time went, in which threads, and then in one of them:

```
perf record --call-graph dwarf ./app
perffs perf.data mnt
head mnt/profile/top mnt/events/*/by/thread
head mnt/where/tid=42/profile/top
fusermount3 -u mnt
```

See what has changed since an earlier capture, without FUSE:

```
perffs cat -o base=old.data perf.data 'events/*/diff' | head
```

Watch a recording while it runs:

```
perf record -g -o - ./app | perffs -o follow - mnt &
watch head mnt/profile/top
```

Point a capture at a binary that has moved:

```
echo '/app/server -> /srv/build/server' | perffs write perf.data filenames
```

A line for _/etc/fstab_:

```
/srv/perf.data  /mnt/perf  fuse.perffs  ro,allow_other,nofail  0  0
```

# SEE ALSO

*perffs*(5), *perf*(1), *fusermount3*(1), *mount.fuse3*(8)
