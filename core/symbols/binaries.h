/*
 * The one way to find a mapped file's binary, to name an address in it, and to read its code.
 *
 * Any number of threads may call all of this. Whatever is returned lives as long as the capture,
 * and asking again gives the same answer whatever happens to the files. A binary that cannot be
 * found or read is no failure: calls fail only for lack of resources, or when cancelled.
 */
#pragma once

#include "model/tasks.h"

enum pd_binary_status {
	PD_BINARY_OK,	      /* The build IDs agree, or the capture itself has the names. */
	PD_BINARY_MISSING,    /* Nothing was found. */
	PD_BINARY_MISMATCH,   /* Only a file with another build ID was found; it is not used. */
	PD_BINARY_UNVERIFIED, /* Used, though there is no build ID to check it by. */
	PD_BINARY_NO_SYMBOLS, /* Found, and its code can be read, but it names nothing. */
	PD_BINARY_STALE,      /* As a mismatch, but by other evidence than a build ID. */
};

/** "ok", "missing", "mismatch", "unverified", "no-symbols" or "stale". */
const char *pd_binary_status_name(enum pd_binary_status status);

/** Any of the bytes may be empty. Names and paths are untrusted text. */
struct pd_binary {
	enum pd_binary_status status;
	struct pd_bytes name; /* As perf prints it: [kernel.kallsyms], /tmp/perf-7.map, ... */
	struct pd_bytes recorded_id; /* What the capture says. */
	struct pd_bytes found_id;    /* Of the file at found_at. */
	struct pd_bytes found_at;    /* A path, or [capture] for names that the capture holds. */
	bool has_code;		     /* An ELF file is in use, and the next three describe it. */
	uint16_t machine;	     /* EM_AARCH64, ... */
	bool is_64_bit;
	bool big_endian;
	/* For opening its files again: */
	struct pd_image *image;	     /* NULL if no ELF file is in use. */
	struct pd_bytes mapped_name; /* As a mapping record has it. */
};

/** Whether the status says that something can name addresses. */
static inline bool pd_has_names(const struct pd_binary *binary)
{
	return binary->status == PD_BINARY_OK || binary->status == PD_BINARY_UNVERIFIED;
}

static inline bool pd_is_vdso(const struct pd_binary *binary)
{
	return pd_bytes_equal(binary->name, pd_bytes_of("[vdso]"));
}

struct pd_binaries;

/** Looks for no file yet. Takes a lock, as pd_analyse() does. */
struct pd_binaries *pd_binaries_of(struct pd_capture *capture, struct pd_job *job);

/**
 * The binary for a number in pd_tasks.files. The first call finds it and reads its symbols, beside
 * threads that do so for other files; later calls take no lock. Files that are the same binary,
 * such as one library mapped with and without a build ID, give the same pointer.
 */
const struct pd_binary *pd_binary_of(struct pd_binaries *binaries, uint32_t file,
				     struct pd_job *job);

/** The same, but NULL if nobody has asked for it yet. */
const struct pd_binary *pd_binary_if_known(const struct pd_binaries *binaries, uint32_t file);

/** Has a spare core look for the kernel's symbols, for a caller that will soon name frames. */
bool pd_prefetch_kernel(struct pd_capture *capture, struct pd_job *job);

/** Whether that search is under way, so that to ask for a kernel frame would be to wait. */
bool pd_kernel_is_pending(const struct pd_binaries *binaries);

/** One for each function, so its address can be hashed. Two names for one file share theirs. */
struct pd_symbol {
	struct pd_bytes name; /* Demangled, untrusted, and no other function's in its binary. */
	uint64_t start;	      /* As its source states it; pd_place has the offset. */
	uint64_t size;
	bool is_made_up; /* `[NAME+0xSTART]`: only an unwind table knows of the function. */
	struct pd_bytes plain_name; /* As perf prints it: nothing tells it from its namesakes. */
};

/** What a run-time address means. */
struct pd_place {
	const struct pd_binary *binary;
	const struct pd_symbol *symbol; /* NULL if unknown. */
	uint64_t symbol_offset;
	bool had_other_name; /* A perf map lists several for the address, and tells no times. */
	/*
	 * In a module, both are offsets into .text. Without an ELF file, both are what perf takes
	 * for the file offset (for the kernel and for JIT code, the run-time address), unless
	 * simpleperf has stored enough to tell the ELF address.
	 */
	uint64_t file_offset;
	uint64_t elf_address;
	uint64_t script_address; /* As perf script prints it in a call chain. */
};

/** Names an address of a region. This is a binary search, so keep the answers that recur. */
bool pd_resolve(struct pd_binaries *binaries, const struct pd_region *region, uint64_t address,
		struct pd_place *place, struct pd_job *job);

/** Who ran an address, and when. Code that is made at run time is named by that. */
struct pd_moment {
	const struct pd_process *process;
	uint64_t time; /* 0 if unknown. */
	pd_epoch epoch;
};

/** As pd_resolve(), for an address that a sample has. */
bool pd_resolve_at(struct pd_binaries *binaries, const struct pd_region *region,
		   const struct pd_moment *moment, uint64_t address, struct pd_place *place,
		   struct pd_job *job);

/** What the names in a region depend on, and so how far an answer can be reused. */
enum pd_naming {
	PD_NAMED_BY_OFFSET, /* They are the same wherever the file is mapped. */
	PD_NAMED_BY_ADDRESS,
	PD_NAMED_BY_MOMENT,
};

bool pd_naming_of(struct pd_binaries *binaries, const struct pd_region *region,
		  enum pd_naming *naming, struct pd_job *job);

/**
 * The code at an address of a region and after it, or nothing if it is not to be had. It may stop
 * short of the code's end, but not within its first 16 bytes: ask again for the rest.
 */
bool pd_code_at(struct pd_binaries *binaries, const struct pd_region *region, uint64_t address,
		struct pd_bytes *code, struct pd_job *job);
