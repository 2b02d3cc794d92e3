/*
 * libperfdata: reads perf.data captures, renders them as a tree of text files, and rewrites their
 * file names and build IDs.
 *
 * A call that can fail takes a pd_job, and returns false or NULL with the reason in job->error.
 * A capture, its nodes and its open files may be used from several threads at once; each thread
 * needs a job of its own. Close files, iterators, stacks and edits before their capture.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PD_API __attribute__((visibility("default")))

PD_API const char *pd_version(void);

/* Errors and cancellation */

enum pd_cause {
	PD_OK,
	PD_TRUNCATED,	/* The input ends too early. */
	PD_MALFORMED,	/* The input contradicts its format. */
	PD_UNSUPPORTED, /* Possibly sound, but unknown or past a limit. */
	PD_NO_MEMORY,
	PD_IO,	      /* A system call failed: see os_error. */
	PD_CANCELLED, /* The job's cancelled() said so. */
	PD_NOT_FOUND, /* No such path in the tree. */
	PD_INVALID,   /* The caller's argument or text is wrong. */
	PD_CHANGED,   /* The capture is not what it was when it was opened. */
};

#define PD_NO_OFFSET UINT64_MAX

struct pd_error {
	enum pd_cause cause;
	int os_error;	 /* An errno value, or 0. */
	uint64_t offset; /* From the start of the file, as a hex dump shows it, or PD_NO_OFFSET. */
	char message[496];
};

/** Starts zeroed. It keeps its first error, so zero the error before using the job again. */
struct pd_job {
	struct pd_error error;
	/* Optional. Polled during long work, from any thread; true ends the call early. */
	bool (*cancelled)(void *context);
	void *context;
	void *reserved[4]; /* Zero. */
};

/* Opening a capture */

struct pd_options;
struct pd_capture;

PD_API struct pd_options *pd_options_create(void);
PD_API void pd_options_destroy(struct pd_options *options);

/**
 * Sets "symfs" (a folder; repeatable), "vmlinux", "kallsyms" or "base" to a path that exists,
 * "inlines" or "debuginfod" to "on" or "off", or "redact" to "numbers" or "md5".
 */
PD_API bool pd_options_set(struct pd_options *options, const char *name, const char *value,
			   struct pd_job *job);

/*
 * These read only the start and the end of a capture, and start no thread. Options may be NULL and
 * are copied. Input that cannot seek, such as a FIFO, is first copied to a temporary file.
 */

/** Opens a file, a FIFO or a perf directory. */
PD_API struct pd_capture *pd_open(const char *path, const struct pd_options *options,
				  struct pd_job *job);
/** The descriptor stays the caller's, and may be closed at once. A file is read from its start. */
PD_API struct pd_capture *pd_open_fd(int fd, const struct pd_options *options, struct pd_job *job);
/** The memory stays the caller's, and must outlive the capture. */
PD_API struct pd_capture *pd_open_memory(const void *data, size_t size,
					 const struct pd_options *options, struct pd_job *job);
PD_API void pd_close(struct pd_capture *capture);

/* Opening a capture again */

/**
 * Opens the capture again as it is now. Returns NULL, and leaves job->error alone, if nothing has
 * changed. The first call on a capture that pd_open() or pd_open_fd() gave always counts as a
 * change; input that cannot seek never changes.
 *
 * While a recording grows, only what has been added is read, and a record that is half written is
 * neither shown nor a problem. Its end takes two calls: one for the last records, and one for the
 * features. If the path has been given to another capture, that one follows.
 *
 * *continues says whether the files for which pd_node_grows() holds start with all that they had.
 * The old capture stays open, and as it was.
 */
PD_API struct pd_capture *pd_follow(struct pd_capture *capture, bool *continues,
				    struct pd_job *job);

/** For a capture that pd_follow() gave: whether its recorder had not finished. */
PD_API bool pd_is_recording(const struct pd_capture *capture);

/**
 * Each filter that is looked up under where/ takes memory until its capture is closed, and past a
 * limit lookups fail. Once this is true, go on with a twin from pd_renew().
 */
PD_API bool pd_is_crowded(const struct pd_capture *capture);

/** Opens the same bytes again, whatever has been added since. *continues is as for pd_follow(). */
PD_API struct pd_capture *pd_renew(struct pd_capture *capture, bool *continues, struct pd_job *job);

/* Records, in file order */

struct pd_iterator;

/** Valid until the iterator moves. Later versions may add members at the end. */
struct pd_item {
	uint32_t type; /* A PERF_RECORD_* number. */
	uint16_t misc;
	const char *type_name; /* "sample", "mmap2", "unknown_99", ... */
	uint64_t offset;       /* Of the record, or of the compressed record that completes it. */
	const void *data;      /* The record with its header, in the capture's byte order. */
	size_t size;
	const char *event; /* The name of the event that it belongs to, or NULL. */

	uint32_t has; /* PD_HAS_* bits: which of the members below the record holds. */
	int32_t pid;
	int32_t tid;
	uint32_t cpu;
	uint64_t time;
	uint64_t ip;
	uint64_t period;
	const uint64_t *callchain; /* In the host's byte order. */
	size_t callchain_length;

	const char *part; /* In a directory capture, the file that `offset` is in; otherwise "". */
};

enum {
	PD_HAS_PID = 1 << 0,
	PD_HAS_TID = 1 << 1,
	PD_HAS_CPU = 1 << 2,
	PD_HAS_TIME = 1 << 3,
	PD_HAS_IP = 1 << 4,
	PD_HAS_PERIOD = 1 << 5,
	PD_HAS_CALLCHAIN = 1 << 6,
};

enum pd_notation {
	PD_AS_TEXT,
	PD_AS_JSON
};

PD_API struct pd_iterator *pd_iterator_create(struct pd_capture *capture, struct pd_job *job);
PD_API void pd_iterator_destroy(struct pd_iterator *iterator);

/** Returns NULL after the last record, which leaves job->error alone, and on failure. */
PD_API const struct pd_item *pd_iterator_next(struct pd_iterator *iterator, struct pd_job *job);

/** Every field of the current record, as its line in the tree, newline and all.
 * Valid until the next call. */
PD_API const char *pd_iterator_line(struct pd_iterator *iterator, enum pd_notation notation,
				    struct pd_job *job);

/* Stacks, with names */

struct pd_stacks;

/** The texts are as the capture and its binaries have them, unescaped and untrusted. */
struct pd_stack_frame {
	const char *function; /* As in `folded`: also "[libz.so]", "[unknown]" or "[truncated]". */
	const char *binary;   /* NULL if nothing was mapped there. */
	uint64_t address;     /* In the binary, as addr2line takes it; a caller's is in its call. */
	const char *file;     /* NULL if unknown. */
	uint32_t line;
	bool is_inlined; /* Into the next frame. */
	bool in_kernel;
	uint64_t reserved[2];
};

/** Valid until the next stack is read. Later versions may add members at the end. */
struct pd_stack_item {
	const char *event;
	int32_t pid; /* These two are -1 if the samples do not say. */
	int32_t tid;
	const char *comm;
	uint64_t weight;
	uint64_t samples;
	const struct pd_stack_frame *frames; /* Innermost first. */
	size_t frame_count;
};

/**
 * The distinct stacks of each event and thread. `filters` is a path as under `where/`, such as
 * "comm=cc1/time=2s..3s", or NULL for all samples; a malformed one fails with PD_INVALID.
 */
PD_API struct pd_stacks *pd_stacks_create(struct pd_capture *capture, const char *filters,
					  struct pd_job *job);
PD_API void pd_stacks_destroy(struct pd_stacks *stacks);

/** Returns NULL after the last stack, which leaves job->error alone, and on failure. */
PD_API const struct pd_stack_item *pd_stacks_next(struct pd_stacks *stacks, struct pd_job *job);

/* The tree */

/** A directory, file or link. It lives as long as its capture. */
struct pd_node;
struct pd_file;

enum pd_kind {
	PD_FILE,
	PD_DIRECTORY,
	PD_LINK
};

PD_API struct pd_node *pd_root(struct pd_capture *capture);

/**
 * Finds a name, or a path of names, below a directory. Links are not followed. A malformed filter
 * fails with PD_INVALID.
 */
PD_API struct pd_node *pd_lookup(struct pd_node *directory, const char *path, struct pd_job *job);

/**
 * Calls visit for each entry of a directory, until it returns false. For a file or a link it fails
 * with PD_INVALID.
 */
PD_API bool pd_list(struct pd_node *directory, bool (*visit)(void *context, struct pd_node *entry),
		    void *context, struct pd_job *job);

PD_API const char *pd_node_name(const struct pd_node *node);
PD_API struct pd_node *pd_node_parent(const struct pd_node *node); /* The root is its own. */
PD_API enum pd_kind pd_node_kind(const struct pd_node *node);

/** Whether it is a view in file order, of a capture that pd_follow() gave. */
PD_API bool pd_node_grows(const struct pd_node *node);

/** Whether finding the size takes a pass over the capture, the first time. */
PD_API bool pd_node_needs_pass(const struct pd_node *node);
PD_API bool pd_node_size_is_known(struct pd_node *node);
PD_API bool pd_node_size(struct pd_node *node, uint64_t *size, struct pd_job *job);

/** Opens a file, or a link, whose content is its target. */
PD_API struct pd_file *pd_file_open(struct pd_node *node, struct pd_job *job);
PD_API void pd_file_close(struct pd_file *file);

/**
 * Lends the bytes at an offset to use(), which is called once on success. It gets fewer than size
 * bytes only at the end of the file.
 */
PD_API bool pd_file_read(struct pd_file *file, uint64_t offset, size_t size,
			 void (*use)(void *context, const void *data, size_t size), void *context,
			 struct pd_job *job);

/** The same in pieces, which spares a copy: at most one for each 16 KB, and two more. */
PD_API bool pd_file_read_spans(struct pd_file *file, uint64_t offset, size_t size,
			       void (*use)(void *context, const struct iovec *spans, size_t count),
			       void *context, struct pd_job *job);

/* Editing */

/**
 * Changes to one capture's file names and build IDs, for one thread at a time. A name always means
 * the one that the capture has now, and all changes apply at once, so two names can swap.
 * What is wrong or unsafe fails with PD_INVALID; after a failure, destroy the set.
 */
struct pd_edits;

/** Takes a pass over the capture, the first time. */
PD_API struct pd_edits *pd_edits_create(struct pd_capture *capture, struct pd_job *job);
PD_API void pd_edits_destroy(struct pd_edits *edits);

PD_API bool pd_edits_rename(struct pd_edits *edits, const char *name, const char *new_name,
			    struct pd_job *job);
/** Renames every file that has the ID. */
PD_API bool pd_edits_rename_by_build_id(struct pd_edits *edits, const void *id, size_t id_size,
					const char *new_name, struct pd_job *job);
/** Gives a name an ID of 1 to 20 bytes everywhere. A name that has none gets a new entry. */
PD_API bool pd_edits_set_build_id(struct pd_edits *edits, const char *name, const void *id,
				  size_t id_size, struct pd_job *job);
PD_API bool pd_edits_remove_build_id(struct pd_edits *edits, const char *name, struct pd_job *job);

/** The most bytes that the saved text of a writable node may have. */
#define PD_MAX_SAVED_TEXT ((size_t)64 << 20)

/** True for `buildids` and `filenames`. */
PD_API bool pd_node_is_writable(const struct pd_node *node);

/**
 * Checks whole lines that are being written to a writable node, for what no later line could mend.
 * first_line is the number of the first of them. Lines out of place show only if that is 1.
 * A message starts with "line N: ".
 */
PD_API bool pd_check_lines(const struct pd_node *node, const void *text, size_t size,
			   size_t first_line, struct pd_job *job);

/**
 * Adds the changes that the whole new text of a writable node asks for; empty text asks for none.
 * The node may be any capture's. Where one line is to blame, a message starts with "line N: ".
 */
PD_API bool pd_edits_read_text(struct pd_edits *edits, const struct pd_node *node, const void *text,
			       size_t size, struct pd_job *job);

enum pd_delivery {
	PD_TEXT_WHOLE,	 /* The writer has said that it is done, as by fsync or a rename. */
	PD_TEXT_STREAMED /* The text has merely ended, as it also does when its writer fails. */
};

/**
 * The same for a text that a user has saved. If it is whole, an empty `buildids` removes every ID.
 * If it is streamed, one that stops short of the list's end fails, unless it ends with "# end".
 */
PD_API bool pd_edits_read_saved(struct pd_edits *edits, const struct pd_node *node,
				const void *text, size_t size, enum pd_delivery delivery,
				struct pd_job *job);

PD_API bool pd_edits_change_anything(const struct pd_edits *edits);

/**
 * A line for each change, then lines that start with "warning: " or "note: ". Text from the capture
 * is escaped. Valid until the next call on the set.
 */
PD_API const char *pd_edits_report(struct pd_edits *edits, struct pd_job *job);

/*
 * These write the edited capture. One that cannot be rewritten safely fails with PD_UNSUPPORTED,
 * and so does a directory capture, which only pd_save() can write.
 */

/** Writes at the descriptor's position. It need not be able to seek. */
PD_API bool pd_write_fd(struct pd_edits *edits, int fd, struct pd_job *job);
/** The caller releases *data with free(). */
PD_API bool pd_write_memory(struct pd_edits *edits, void **data, size_t *size, struct pd_job *job);

/**
 * Whether pd_save() may replace the capture where it lies. If not, the job's error says why; its
 * cause is PD_CHANGED if the capture has changed on disk or is still being recorded.
 */
PD_API bool pd_can_replace(struct pd_capture *capture, struct pd_job *job);

/** Starts zeroed. */
struct pd_save_options {
	/* Where to save, in place of the capture's own path. What is there is replaced. */
	const char *output;
	/*
	 * What the caller last saw on disk, if that is not the capture of the edits: the result of
	 * an earlier save. If it lies at the path to be saved to, it must still be there unchanged.
	 */
	struct pd_capture *on_disk;
	/* Keep what is replaced as PATH.orig, or as PATH.orig.1 and so on. */
	bool backup;
	/*
	 * Optional. If only the last sync fails, the save has failed and yet the new capture is in
	 * place. It is then stored here, open; otherwise nothing is.
	 */
	struct pd_capture **unsynced;
	/* Optional. Called now and then, on the caller's thread. */
	void (*progress)(void *context, uint64_t done, uint64_t total);
	void *context;
	void *reserved[4]; /* Zero. */
};

/**
 * Saves all or nothing, and returns the saved capture, open with the same options. A set that
 * changes nothing is saved too, which puts the capture back as it was opened. A capture that has
 * changed on disk, or is still being recorded, fails with PD_CHANGED. Options may be NULL.
 * Afterwards pd_edits_report() also names the backup.
 */
PD_API struct pd_capture *pd_save(struct pd_edits *edits, const struct pd_save_options *options,
				  struct pd_job *job);

/** Removes the .NAME.perffs-new that a killed save to a path has left, as the next save would. */
PD_API void pd_remove_leftover(const char *path);

/* Writing a new capture */

/** For one thread at a time. After a failure other than PD_INVALID, destroy it. */
struct pd_writer;

/* These three start zeroed. */

struct pd_new_event {
	const char *name;
	uint32_t type; /* These two as in perf_event_attr. */
	uint64_t config;
	void *reserved[4]; /* Zero. */
};

/** Code that is mapped from a time on. */
struct pd_new_mapping {
	bool in_kernel;
	int32_t pid;
	uint64_t time;
	uint64_t address;
	uint64_t size;
	uint64_t file_offset;
	const char *path;
	const void *build_id; /* Optional; up to 20 bytes. */
	size_t build_id_size;
	void *reserved[4]; /* Zero. */
};

struct pd_new_sample {
	size_t event; /* Its place among the writer's events. */
	bool in_kernel;
	int32_t pid;
	int32_t tid;
	uint32_t cpu;
	uint64_t time; /* In nanoseconds. Records may come in any order. */
	uint64_t ip;
	uint64_t period;	   /* Its weight. */
	const uint64_t *callchain; /* From the ip outward, with any PERF_CONTEXT_* markers. */
	size_t callchain_length;
	void *reserved[4]; /* Zero. */
};

/** Writes to an empty file, which stays the caller's and must be able to seek. */
PD_API struct pd_writer *pd_writer_create(int fd, const struct pd_new_event *events, size_t count,
					  struct pd_job *job);
PD_API void pd_writer_destroy(struct pd_writer *writer);

PD_API bool pd_writer_name_thread(struct pd_writer *writer, int32_t pid, int32_t tid, uint64_t time,
				  const char *name, struct pd_job *job);
PD_API bool pd_writer_add_mapping(struct pd_writer *writer, const struct pd_new_mapping *mapping,
				  struct pd_job *job);
PD_API bool pd_writer_add_sample(struct pd_writer *writer, const struct pd_new_sample *sample,
				 struct pd_job *job);

/** The last call before pd_writer_destroy(). Until it has succeeded, the file is no capture. */
PD_API bool pd_writer_finish(struct pd_writer *writer, struct pd_job *job);

#ifdef __cplusplus
}
#endif
