/* What binaries.h hides: all that has been found for a binary, and who finds it. */
#pragma once

#include "symbols/embedded.h"
#include "symbols/evidence.h"
#include "symbols/jit_code.h"
#include "symbols/recorded.h"
#include "symbols/slices.h"
#include "symbols/store.h"

enum pd_role {
	PD_ROLE_FILE,
	PD_ROLE_VDSO,
	PD_ROLE_JIT, /* A perf map. */
	PD_ROLE_JITDUMP,
	PD_ROLE_KERNEL,
	PD_ROLE_MODULE,
	PD_ROLE_KSYMBOL,
};

struct pd_finding {
	struct pd_binary binary;	  /* Filled in by the search. */
	const struct pd_binary *interned; /* What callers get. NULL until the search is done. */
	struct pd_bytes key;
	enum pd_role role;
	const struct pd_mapped_file *file; /* One of those that are this binary. */
	const char *listed_name;	   /* Of its build-ID entry, or NULL. */
	struct pd_build_id recorded_id;
	/* Where a name has several inodes, the table's ID is of one of them. */
	struct pd_build_id rivals_id; /* In place of recorded_id, for a file that was replaced. */
	bool id_is_borrowed;	      /* For one on another device, which may be a copy. */
	struct pd_gate gate;

	/* Any of these may be NULL. Names are looked up in this order. */
	struct pd_embedded_file *embedded;
	struct pd_jit_code *jit;
	struct pd_table *listing; /* A kallsyms, or a KSYMBOL's name. */
	struct pd_slices *slices; /* With a kallsyms: the lines that are not in the listing. */
	struct pd_image *image;
	struct pd_embedded_file *embedded_kernel; /* For a module. */

	struct pd_image *kcore;	      /* For the kernel and modules: code, at run-time addresses. */
	struct pd_table *own_listing; /* The listing, unless it is shared. */
	struct pd_build_id found_id;
	char *found_at;
	struct pd_file_identity listing_identity; /* Of the file that `jit` or `listing` is from. */
};

/** Where a process has listed its JIT code. */
struct pd_jit_sources {
	struct pd_mapped_file memory;	 /* A forked child may have mapped none of its own. */
	struct pd_finding *_Atomic dump; /* Or NULL. */
	struct pd_finding *_Atomic map;	 /* Set last. */
};

struct pd_binaries {
	struct pd_capture *capture;
	const struct pd_tasks *tasks;
	/* The first mapping of the host's kernel; both NULL if there is none. */
	struct {
		const struct pd_mapped_file *file;
		const struct pd_region *region;
	} host_kernel;
	struct pd_task kernel_search;
	atomic_bool kernel_is_prefetched;
	char kcore_dir[PATH_MAX]; /* Empty unless the capture is a directory. */
	struct pd_symbol_store *store;
	const struct pd_places *places; /* The store's. */
	struct pd_recorded_ids ids;
	struct pd_evidence evidence;
	struct pd_jit_sources *jit_sources;  /* By process. */
	struct pd_finding *_Atomic *by_file; /* Each is set once it is done. */
	pthread_mutex_t mutex;		     /* For the next two. */
	struct pd_names keys;
	PD_VECTOR(struct pd_finding *) findings; /* By key. */
};

/** The found_at of names that the capture itself holds. */
#define PD_FOUND_IN_CAPTURE "[capture]"

/** What is behind pd_binary_of(). */
struct pd_finding *pd_finding_at(struct pd_binaries *binaries, uint32_t file, struct pd_job *job);

/** The same, also for a file that is not in pd_tasks.files. It always takes locks. */
struct pd_finding *pd_finding_of(struct pd_binaries *binaries, const struct pd_mapped_file *file,
				 struct pd_job *job);

/** Sets what profile/binaries shows. The ID may be NULL. */
bool pd_finding_report(struct pd_finding *finding, enum pd_binary_status status, const char *path,
		       const struct pd_build_id *id, struct pd_error *err);

/** Takes what a search for `name` has found, if anything, reports it, and ends the search. */
bool pd_finding_adopt(struct pd_binaries *binaries, struct pd_finding *finding,
		      struct pd_search *search, const char *name);

/* One for each role. */

bool pd_find_file(struct pd_binaries *binaries, struct pd_finding *finding, struct pd_job *job);
bool pd_find_vdso(struct pd_binaries *binaries, struct pd_finding *finding, struct pd_job *job);
bool pd_find_jit(struct pd_binaries *binaries, struct pd_finding *finding, struct pd_job *job);
bool pd_find_jitdump(struct pd_binaries *binaries, struct pd_finding *finding, struct pd_job *job);
bool pd_find_kernel(struct pd_binaries *binaries, struct pd_finding *finding, struct pd_job *job);
bool pd_find_module(struct pd_binaries *binaries, struct pd_finding *finding, struct pd_job *job);
bool pd_find_ksymbol(struct pd_binaries *binaries, struct pd_finding *finding, struct pd_job *job);

/** Sets rivals_id or id_is_borrowed, if the table's ID is not of this very file. */
bool pd_check_id_owner(struct pd_binaries *binaries, struct pd_finding *draft, struct pd_job *job);

/** What a table has for an address. */
struct pd_hit {
	struct pd_table *table;
	const struct pd_table_entry *entry; /* NULL for a miss. */
	uint64_t address;		    /* In the table's terms. */
	const struct pd_finding *jit;	    /* Whose JIT code it is, or NULL. */
	bool had_other_name;
};

/** Looks for them, the first time. NULL on failure. */
const struct pd_jit_sources *pd_jit_sources_of(struct pd_binaries *binaries,
					       const struct pd_process *process,
					       struct pd_job *job);

/** For a region of memory. Check the job afterwards. */
struct pd_hit pd_look_up_jit(struct pd_binaries *binaries, const struct pd_region *region,
			     const struct pd_moment *moment, uint64_t address, struct pd_job *job);

/** Whether that can depend on the moment. Check the job afterwards. */
bool pd_jit_needs_moment(struct pd_binaries *binaries, const struct pd_region *region,
			 struct pd_job *job);

/** Whether a jitdump's times can be compared with the capture's. */
bool pd_jitdump_is_timed(const struct pd_binaries *binaries, const struct pd_jit_code *code);

/* Either may be empty. */
struct pd_build_id pd_host_kernel_id(const struct pd_binaries *binaries);
struct pd_build_id pd_running_kernel_id(struct pd_job *job);

/** By the kernel's build ID, or else by what the capture shows. Check the job afterwards. */
bool pd_is_running_kernel(const struct pd_binaries *binaries, struct pd_job *job);

/** What to add to an address in the kernel's table for its run-time address; 0 if nothing tells. */
uint64_t pd_kernel_shift(const struct pd_table *table, const struct pd_mapped_file *file,
			 const struct pd_region *region);
