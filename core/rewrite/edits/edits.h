/* An edit set: what becomes of each name, and of each pair of build ID and name. */
#pragma once

#include "base/out.h"
#include "model/inventory.h"

/* perf reads a name into 4096 bytes without a check, and cuts those of kernel mappings. */
enum {
	PD_MAX_NAME = 4095,
	PD_MAX_KERNEL_NAME = 255
};

/** Zero beyond its size. A size of 0 stands for no ID. */
struct pd_id {
	uint8_t size;
	uint8_t bytes[PD_MAX_BUILD_ID];
};

static inline struct pd_bytes pd_id_bytes(const struct pd_id *id)
{
	return (struct pd_bytes){ id->bytes, id->size };
}

struct pd_file_edit {
	struct pd_bytes name;
	struct pd_bytes new_name; /* Empty if it keeps its name. */
	size_t first_id;	  /* Its pairs, linked through `next`; or PD_NO_NAME. */
	enum pd_mode mode;
	struct pd_id id; /* If it was given one everywhere. */
	bool mapped;
	bool entry_only; /* The new name is for its build-ID entries alone. */
	bool add_entry;
	bool keeps_name; /* It was given a file's name, but is no file. */
};

struct pd_id_edit {
	size_t file;
	size_t next;
	struct pd_id id;
	bool changed;
};

struct pd_edits {
	struct pd_capture *capture;
	const struct pd_inventory *inventory;
	PD_VECTOR(struct pd_file_edit) files; /* The mapped names in order, then `unmapped`. */
	struct pd_names unmapped;
	struct pd_id_edit *ids; /* For each of the inventory's. */
	/* The host kernel has one name in its mapping, and another in its entry. */
	size_t kernel_mapping; /* Or PD_NO_NAME. */
	size_t kernel_entry;
	size_t renames;
	size_t id_changes;
	size_t new_entries;
	struct pd_arena new_names;
	pd_buffer key;
	struct pd_out save_notes; /* What the last save adds to the report. */
	struct pd_out report;
};

/** The name's place in `files`, or PD_NO_NAME. */
size_t pd_file_number(const struct pd_edits *edits, struct pd_bytes name);

/** The same, but it fails unless the capture maps or lists the name. */
size_t pd_known_file_number(const struct pd_edits *edits, struct pd_bytes name,
			    struct pd_error *err);

/** The same, but an unknown name is added. PD_NO_NAME on failure. */
size_t pd_add_file(struct pd_edits *edits, struct pd_bytes name, struct pd_error *err);

bool pd_rename_file(struct pd_edits *edits, size_t file, struct pd_bytes new_name,
		    struct pd_error *err);

/** Renames the file of one of the inventory's pairs; of the kernel, only the entry. */
bool pd_rename_listed(struct pd_edits *edits, size_t listed, struct pd_bytes new_name,
		      struct pd_error *err);

bool pd_set_file_id(struct pd_edits *edits, size_t file, const struct pd_id *id,
		    struct pd_error *err);

/** Changes or removes the ID of one of the inventory's pairs. */
void pd_set_listed_id(struct pd_edits *edits, size_t listed, const struct pd_id *id);

/** What an ID that is stored with a file's name becomes; NULL if it stays. */
const struct pd_id *pd_edited_id(struct pd_edits *edits, const struct pd_file_edit *file,
				 struct pd_bytes id, struct pd_error *err);

/** The name's edit, or NULL if the capture neither maps nor lists it. */
static inline const struct pd_file_edit *pd_edit_of(const struct pd_edits *edits,
						    struct pd_bytes name)
{
	size_t file = pd_file_number(edits, name);
	return file == PD_NO_NAME ? NULL : &edits->files.items[file];
}

/** Whether the name changes in places other than build-ID entries. */
static inline bool pd_is_renamed(const struct pd_file_edit *file)
{
	return file && file->new_name.size && !file->entry_only;
}

bool pd_check_name_size(struct pd_bytes name, struct pd_error *err);

/** Fails with PD_INVALID and "NAME: reason". */
__attribute__((cold, format(printf, 3, 4))) bool
pd_refuse_name(struct pd_error *err, struct pd_bytes name, const char *format, ...);

/** Whether the text is UTF-8, with no control character from beyond ASCII. */
bool pd_is_utf8(struct pd_bytes text);
