/* An EventHeader event's name, and the definitions of its fields. */
#pragma once

#include "base/cursor.h"
#include "base/out.h"
#include "trace/formats.h"

enum pd_eh_encoding {
	PD_EH_STRUCT = 1,
	PD_EH_VALUE8,
	PD_EH_VALUE16,
	PD_EH_VALUE32,
	PD_EH_VALUE64,
	PD_EH_VALUE128,
	PD_EH_ZSTRING8,
	PD_EH_ZSTRING16,
	PD_EH_ZSTRING32,
	PD_EH_COUNTED8,
	PD_EH_COUNTED16,
	PD_EH_COUNTED32,
	PD_EH_BINARY,
};

enum {
	PD_EH_MAX_DEPTH = 16, /* Of structs within structs. */
	PD_EH_MAX_PATH = 896, /* Of a key with its structs' names: less than PD_MAX_PREFIX. */
	PD_EH_KEY_ROOM = PD_EH_MAX_PATH + PD_OUT_SLACK
};

/** A struct's members follow it in the list. */
struct pd_eh_field {
	struct pd_bytes name;
	size_t attributes_size; /* They follow the name, each as ;key=value. */
	uint8_t encoding;
	uint8_t format;
	uint16_t tag;
	uint16_t fixed_count; /* 0 unless it is an array whose count is here. */
	bool counted;	      /* An array whose count is in the payload. */
	bool numbered;	      /* Its name alone would not make a key of its own. */
	uint16_t next;	      /* The index after it and its members. */
	uint16_t path_size;   /* At most, as logfmt writes it. */
};

struct pd_eh_metadata {
	struct pd_bytes name;
	struct pd_bytes attributes;
	size_t count;
	struct pd_eh_field fields[PD_MAX_TRACE_FIELDS];
};

/** Borrows from the cursor. On damage, the fields before it are good. */
void pd_eh_read_metadata(struct pd_cursor *cur, struct pd_eh_metadata *metadata);

/** A field's key within its struct, which may be put together in the room. */
struct pd_bytes pd_eh_key(const struct pd_eh_metadata *metadata, size_t index,
			  char room[PD_EH_KEY_ROOM]);
