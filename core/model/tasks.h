/*
 * Threads, processes and their mappings, as they stood at any moment. Built once; then read by any
 * number of threads, in any order.
 *
 * The records that change them (FORK, COMM, EXIT, MMAP, MMAP2, KSYMBOL) are sorted by time, and an
 * epoch is how many of those have happened. As in perf, nothing is ever unmapped: a new mapping
 * hides older ones, also across an exec, and a thread outlives its EXIT.
 */
#pragma once

#include "format/capture.h"
#include "format/records/mapping.h"

typedef uint32_t pd_epoch;

#define PD_LAST_EPOCH UINT32_MAX

/** Something that is mapped: one for each distinct name, build ID, inode, mode and owner. */
struct pd_mapped_file {
	struct pd_bytes name;	  /* As recorded, and followed by a NUL. */
	struct pd_bytes build_id; /* From its MMAP2 records; often empty. */
	enum pd_mode mode;	  /* PD_MODE_USER, PD_MODE_KERNEL, or a guest's. */
	enum {
		PD_MAPPED_FILE,
		PD_MAPPED_ANONYMOUS, /* //anon, [heap], [stack], ...: where a JIT puts its code. */
		PD_MAPPED_KERNEL,    /* [kernel.kallsyms]_text; pgoff is that symbol's address. */
		PD_MAPPED_MODULE,
		PD_MAPPED_KSYMBOL, /* One function made at run time, such as a BPF program. */
		PD_MAPPED_JITDUMP, /* jit-PID.dump, mapped only to have its name recorded. */
	} kind;
	int32_t pid; /* For anonymous memory and a jitdump, who mapped it; otherwise 0. */
	/* What else tells which file a process ran. Each is 0 if its mappings do not say. */
	uint64_t device; /* As makedev() gives it. Containers see one file on several. */
	uint64_t inode;
	uint64_t generation;
	uint64_t code_end;    /* The file offset at which its executable mappings end. */
	pd_epoch first_epoch; /* Of its mappings. */
	pd_epoch last_epoch;
};

/** One mapping record. */
struct pd_region {
	uint64_t start;
	uint64_t last; /* The last address, since the end may not fit. */
	uint64_t pgoff;
	uint64_t inode;
	uint32_t major;
	uint32_t minor;
	uint32_t prot;
	uint32_t flags;
	uint32_t file; /* In pd_tasks.files. */
	pd_epoch since;
	pd_epoch exec;			  /* The last one before it, or 0. */
	uint32_t recorded_file;		  /* Not `file` for text that was moved to memory. */
	bool is_memory;			  /* Anonymous, a memfd, or huge pages. */
	bool is_injected;		  /* One function, from perf inject --jit. */
	const struct pd_process *process; /* Who mapped it. */
};

/** One life of a pid, or the kernel. */
struct pd_process {
	int32_t pid;
	pd_epoch since;
	int32_t ppid;			     /* -1 if unknown. */
	pd_epoch last_exec;		     /* Its own, or one before its fork; or 0. */
	const struct pd_process *parent;     /* Whose mappings it began with, or NULL. */
	PD_VECTOR(struct pd_region) regions; /* Its own, oldest first. */
	struct pd_region_index *index;
	uint32_t number; /* In pd_tasks.processes. */
	bool is_guest;
	bool has_clones; /* It has children that do not exec at once, but run its code. */
};

struct pd_comm {
	pd_epoch since;
	uint32_t name; /* In pd_tasks.comms. */
};

/** One life of a tid. */
struct pd_thread {
	int32_t tid;
	pd_epoch since;
	bool exited;
	struct pd_process *process;
	PD_VECTOR(struct pd_comm)
	comms; /* Oldest first; a forked thread starts with its parent's. */
};

struct pd_tasks {
	PD_VECTOR(struct pd_mapped_file) files; /* In order of first appearance in the capture. */
	struct pd_names comms;
	/* In both lists, those of guests come after the host's. */
	PD_VECTOR(struct pd_process *) processes; /* By pid, then by age; not the kernels. */
	PD_VECTOR(struct pd_thread *) threads;	  /* By tid, then by age. */
	struct pd_process kernel;
	struct pd_process guest_kernel;
	struct pd_task_lookup *lookup;
};

/** Takes a pass over the blocks that have such records, the first time. */
const struct pd_tasks *pd_tasks_of(struct pd_capture *capture, struct pd_job *job);

/** The epoch that a record belongs to. With time 0, its place in the file decides. */
pd_epoch pd_epoch_of(const struct pd_tasks *tasks, uint64_t time, uint64_t record_number);

/** An epoch, with the times that are sure to belong to it: for callers that keep the last one. */
struct pd_era {
	uint64_t first_time;
	uint64_t duration; /* May be 0. */
	pd_epoch epoch;
};

struct pd_era pd_era_of(const struct pd_tasks *tasks, uint64_t time, uint64_t record_number);

/** When an epoch began; 0 if the capture does not tell. */
uint64_t pd_time_of_epoch(const struct pd_tasks *tasks, pd_epoch epoch);

/** The host's. These give the first life for an epoch before it, and NULL if no record names the
 * number. */
const struct pd_thread *pd_thread_at(const struct pd_tasks *tasks, int32_t tid, pd_epoch epoch);
const struct pd_process *pd_process_at(const struct pd_tasks *tasks, int32_t pid, pd_epoch epoch);

static inline bool pd_is_guest(enum pd_mode mode)
{
	return mode == PD_MODE_GUEST_KERNEL || mode == PD_MODE_GUEST_USER;
}

/**
 * The same for a sample in any mode: a guest has its own pids. If no record names the guest's
 * thread, the number is of the host's thread that runs the guest, whose mappings do not apply.
 */
const struct pd_thread *pd_thread_in(const struct pd_tasks *tasks, enum pd_mode mode, int32_t tid,
				     pd_epoch epoch);
const struct pd_process *pd_process_in(const struct pd_tasks *tasks, enum pd_mode mode, int32_t pid,
				       pd_epoch epoch);

/** The thread's name, as a number in pd_tasks.comms; PD_NO_NAME if it had none by then. */
size_t pd_comm_at(const struct pd_thread *thread, pd_epoch epoch);

/** An answer, and how far it holds: for callers that keep the last few. */
struct pd_mapped_range {
	const struct pd_region *region; /* NULL if nothing was mapped there. */
	uint64_t first_address;
	uint64_t last_address;
	pd_epoch first_epoch;
	pd_epoch last_epoch;
};

/* Each miss searches them one by one, so an endless line of forks would take quadratic time. */
enum {
	PD_MAX_ANCESTORS = 256
};

/** Counts those with mappings of their own. What the earlier ones had mapped is not found. */
bool pd_has_too_many_ancestors(const struct pd_process *process);

/** What a process, or one of the kernels, had mapped at an address. */
struct pd_mapped_range pd_locate(const struct pd_process *process, uint64_t address,
				 pd_epoch epoch);
