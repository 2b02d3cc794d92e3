/* The files of a capture, and the header that says where its sections are. */
#pragma once

#include <sys/stat.h>

#include "base/source.h"

enum pd_form {
	PD_FORM_FILE,
	PD_FORM_PIPE,
	PD_FORM_DIRECTORY
};

enum {
	PD_PIPE_HEADER_SIZE = 16,
	PD_EARLY_HEADER_SIZE = 72, /* With no feature bitmap. */
	PD_FILE_HEADER_SIZE = 104,
	PD_SECTION_SIZE = 16,
	PD_MAX_PARTS = 4096,
};

/** As the file states it. */
struct pd_header {
	enum pd_form form;
	bool big_endian;
	bool old_magic;	    /* PERFFILE */
	bool legacy_pipe;   /* See pd_record_adopt_legacy(). */
	bool unfinished;    /* The recorder was killed or still runs: there is no feature table. */
	bool cut;	    /* The data section runs past the end of the file. */
	size_t bitmap_word; /* The writer's long, 4 or 8 bytes; little-endian files do not tell. */
	uint64_t size;
	uint64_t attr_size; /* Of a slot: an attr, then the section of its IDs. */
	struct pd_extent attrs;
	struct pd_extent data;
	struct pd_extent event_types;
	struct pd_extent feature_table;
};

/** The capture's file; or in a directory, `data` and then each `data.N`. */
struct pd_part {
	struct pd_source source;
	struct stat status;	  /* When it was opened. Zero for memory. */
	char name[24];		  /* Within the directory; otherwise empty. */
	struct pd_extent records; /* Always within the source. */
};

/** Takes a descriptor of its own for the file or directory, and spools one that cannot seek. */
bool pd_container_add_fd(struct pd_capture *capture, int fd, struct pd_job *job);

/** Takes descriptors of its own for another capture's files, at the sizes that it saw. */
bool pd_container_share(struct pd_capture *capture, const struct pd_capture *other,
			struct pd_error *err);

/** Sets where a part's records are. Should they be overwritten, its source fails from then on. */
bool pd_part_set_records(struct pd_part *part, struct pd_extent records, struct pd_error *err);

/** Reads the first part's header, attrs and feature table. Damage goes to the problems. */
bool pd_container_read(struct pd_capture *capture, struct pd_error *err);

/** Fails with what the start of a file that is no capture looks like. */
bool pd_refuse_foreign(struct pd_bytes start, struct pd_error *err);

bool pd_has_capture_magic(struct pd_bytes start);
