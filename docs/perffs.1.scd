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
and grep. The file _README_ in the tree lists them. Saving _buildids_ or
_filenames_ rewrites the capture.

_CAPTURE_ is a file, a perf directory, a FIFO, or *-* for standard input. The
last two are copied to a temporary file, and can be saved only with *output=*.

The first form returns once the tree answers. A missing _MOUNTPOINT_ is created,
and removed at unmount. It must not hold the capture, the output or the
temporary folder, lie inside the capture, or be a FUSE mount already.
*fusermount3 -u*, *umount*, SIGINT, SIGTERM and SIGHUP end the mount, and a
killed daemon leaves none behind.

The other forms need no FUSE:

*ls*
	Lists a directory of the tree, by default the root. For a file or a link
	it prints the path, as *ls*(1) does.

*cat*
	Prints files of the tree. For both, a name that does not exist is taken as
	a glob, and links are followed.

*write*
	Saves standard input as _buildids_ or _filenames_, and prints what has
	changed. A long save shows its progress if standard error is a terminal.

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
	information for them.

*base=*_CAPTURE_
	The capture that _diff_ and _diff.svg_ compare with. It is never written.

*redact=md5*
	_export/redacted.data_ names things by MD5 prefix instead of by number. A
	name that can be guessed can then be recognised.

*follow*
	Keep up with a capture that grows or is replaced, and mount a pipe before
	it ends. Open files under _records/_ and _jsonl/_ grow, so *tail -f* works.
	Saves are refused until the recorder has finished.

*sizes=lazy*
	Files that need a pass over the capture report size 0, as in _/proc_, so
	that *stat*(2) never waits. Tools that trust sizes, such as tar and rsync,
	then see empty files. The default is *sizes=exact*.

*allow_other*, *allow_root*
	Let in other users, or root. They can read the tree only if they could
	read the capture when it was mounted, and only root among them can save.
	See *mount.fuse3*(8).

The usual options of *fstab*(5) are accepted too.

# EDITING

_buildids_ has a line "HEX NAME" for each build ID; what is saved is the new
list. _filenames_ has each mapped name once; change a line in place, or add a
line "OLD -> NEW". A list that stops two or more lines short is taken for the
work of a writer that has failed, and refused, unless it comes from *sed -i* or
an editor, or ends with the line "# end".

A save is all or nothing, and is on disk and visible in the whole tree when the
saving command returns. The first one keeps the original as _CAPTURE.orig_, or
as _CAPTURE.orig.1_ and so on. _last-save_ says what has changed, or why the save
was refused. A shell does not report an error that comes only when it closes a
file, so after *>* or *>>* read _last-save_.

Renaming is not anonymising: command lines and stack dumps keep their text.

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

Mount a capture, point it at binaries that have moved, and unmount:

```
perffs perf.data mnt
cat mnt/summary
sed -i 's,^/app/,/srv/build/,' mnt/filenames
fusermount3 -u mnt
```

Rename one file without FUSE:

```
echo '/app/server -> /srv/build/server' | perffs write perf.data filenames
```

A line for _/etc/fstab_:

```
/srv/perf.data  /mnt/perf  fuse.perffs  ro,allow_other,nofail  0  0
```

# SEE ALSO

*perf*(1), *fusermount3*(1), *mount.fuse3*(8)
