perffs(5)

# NAME

perffs - the tree of text files that shows a perf.data capture

# DESCRIPTION

*perffs*(1) mounts a capture as the tree below. Apart from the files in the
root, an entry exists only if the capture has something for it. Every file has
an exact size and can be read at any offset.

# FILES

_README_
	One screen on what is here.

_header_
	Form (file, pipe or directory), byte order and sections.

_summary_
	Counts by record type and by event, the clock, the time span, and losses.

_problems_
	A line for each damaged, unknown or unsupported thing, with its offset and
	cause; and for what a profile lacks, such as lost samples and the callers of
	*[truncated]* stacks.

_buildids_, _filenames_, _last-save_
	See *EDITING*.

_attrs/N_
	An event's name, IDs and perf_event_attr.

_features/NAME_
	hostname, cmdline, cpu_topology and the rest; _unknown\_N_ is a hex dump.

_records/TYPE.txt_, _jsonl/TYPE.jsonl_
	A line for each record, in file order. Compressed and split records appear
	as the records inside them.

_timeline/records.txt_, _timeline/records.jsonl_
	All records in time order, with *type* and, where the clock allows, *wall*.

_events/NAME/_
	_attr_, and the samples in time order in _samples.txt_ and _samples.jsonl_;
	for a tracepoint also _format_ and _fields_.

_events/NAME/top_, _events/NAME/folded_, _events/NAME/flamegraph.svg_
	Each function's self and total weight; each distinct stack; and a flame
	graph for a browser. Stack dumps are unwound, and inlined functions shown.

_events/NAME/diff_, _events/NAME/diff.svg_
	With *-o base=*_CAPTURE_, how each function's share has changed since that
	capture, as a table and as a flame graph.

_events/NAME/by/KEY_, _events/NAME/calls_
	The event's weight by *process*, *thread*, *comm*, *cpu*, *binary*, *time*,
	*line* or *address*; and who calls whom. Where a table has the column
	*where*, that is the filter for its row.

_events/NAME/profile.pprof_, _profile/firefox.json_
	The samples for pprof and speedscope, and for Firefox Profiler.

_events/NAME/lbr/_
	For an event with branch stacks: _branches_, and each binary's profile for
	AutoFDO and BOLT.

_events/NAME/count_
	What *perf stat record* counted, summed over CPUs and threads.

_processes/PID/_
	_comm_, _threads_, _maps_ and _EVENT.folded_.

_profile/_
	_script.txt_, as *perf script* prints it; _samples.tsv_, a row for each
	sample; and _binaries_, which explains every missing name. _top_, _folded_
	and _flamegraph.svg_ are links to those of the event with the most samples.

_where/FILTER/_
	The profile again, for the samples that a filter keeps: *pid=*, *tid=* or
	*cpu=* with numbers such as 0-3,8; *comm=*, *process=*, *binary=* or
	*function=* with a name, in which \* and ? are wildcards and %HH is a byte;
	*mode=user* or *mode=kernel*; or *time=1.5s..2s*. *!=* keeps the others.
	Filters nest, and are never listed. _where/README_ has the details.

_sched/_
	_threads_ has each thread's time running, waiting for a CPU and sleeping,
	and _runs.txt_ each of its turns. _off-cpu/_ has the profiles of an event,
	weighted by the nanoseconds that each stack spent switched out.

_syscalls/_
	_summary_ and _calls.txt_: system calls with their durations and results.

_etm/cpuN/_
	Arm CoreSight trace: _config_, _trace.bin_, _branches_, _ranges_,
	_branch-lists_, and in _dump/_ its _frames_, _packets_ and _elements_.

_etm/profile/_
	_autofdo_ and _bolt_ for all binaries, and in _by-binary/_ for each.

_aux/_
	Other hardware trace, undecoded.

_export/perf.data_
	The capture as one uncompressed, repaired file that an older perf opens.
	Under a filter, this and the other exports have only its samples.

_export/compact.data_
	The same, with each stack dump replaced by its call chain.

_export/redacted.data_, _export/redacted.names_
	The samples without names, payloads and real addresses; and the key, which
	brings the file names back when it is saved to _filenames_.

_export/binaries.tar_
	The binaries and debug files that were hit, by build ID. Unpacked, it serves
	as *symfs* and as perf's build-ID cache.

_export/left-out_
	What each export could not keep.

# TEXT

A single value is that value and a newline. A structure is *key: value* lines.
A table is tab-separated with a header. A record is one line of *key=value*
pairs:

```
offset=0x3a8 time=1413735095123 cpu=0 pid=5959 tid=5959 mode=user ip=0x55d0c1a0
```

Times are nanoseconds, addresses are hex, and lists are comma-separated. A value
is quoted if it is empty or holds a space, a quote, = or an escape. The escapes
are \\\\, \\", \\n, \\t, and \\xNN for other control characters and for bytes
that are not UTF-8. JSON lines have the same keys, with addresses as hex strings.

Later versions may add keys and files, but keep those that there are.

# EDITING

Saving _filenames_ or _buildids_ rewrites the capture. A save is all or nothing,
and is on disk and visible in the whole tree when the saving command returns. A
mount's first save keeps the original as _CAPTURE.orig_, or as _CAPTURE.orig.1_
and so on.

_last-save_ says what changed, or gives the line and the reason of a refusal;
bad text fails with EBADMSG. A shell does not report an error that comes only
when it closes a file, so after *>* or *>>* read _last-save_.

_filenames_ has each mapped name once. Change a line in place, or add a line
*OLD -> NEW*, to rename that file everywhere. Lines may not be dropped or
reordered.

_buildids_ has a line *HEX NAME* for each build ID. Change, add or delete lines.
Changing a name and keeping its ID renames the file. A list that lacks its last
two or more lines is taken for the work of a writer that has failed, unless it
comes from *sed -i* or an editor, or ends with the line *# end*.

Renaming is not anonymising: command lines and stack dumps keep their text. For
that, use _export/redacted.data_.

# SEE ALSO

*perffs*(1), *perf-record*(1), *perf-script*(1)
