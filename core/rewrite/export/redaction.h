/*
 * What a redacted export says in place of names and addresses. Each mapping that a sample hit gets
 * a range of addresses of its own, and the ranges simply follow one another, so nothing is left of
 * where the mappings lay. An address keeps its offset within its mapping.
 */
#pragma once

#include "format/records/mapping.h"
#include "format/records/sideband.h"
#include "rewrite/export/references.h"
#include "symbols/recorded.h"

/** Where a mapping has been moved to. */
struct pd_move {
	const struct pd_region *region;
	uint64_t from; /* The old address of `to`. */
	uint64_t to;
	uint64_t size;
	uint64_t pgoff;
};

/** Starts zeroed. */
struct pd_redaction {
	const struct pd_tasks *tasks;
	const struct pd_inventory *inventory;
	struct pd_recorded_ids ids;
	bool by_md5;
	PD_VECTOR(struct pd_move) moves;
	struct pd_map by_region; /* These two give a place in `moves`. */
	struct pd_map by_record;
};

bool pd_redaction_init(struct pd_redaction *redaction, struct pd_capture *capture,
		       const struct pd_references *references, struct pd_job *job);
void pd_redaction_deinit(struct pd_redaction *redaction);

/** Remembers the last move, since most addresses lie in the mapping of the one before. */
struct pd_mover {
	const struct pd_redaction *redaction;
	const struct pd_region *region;
	const struct pd_move *move;
};

/** A pd_address_visitor, whose context is a mover. */
uint64_t pd_move_address(void *context, const struct pd_region *region, uint64_t address);

/* These give NULL for what no sample hit. */
const struct pd_move *pd_move_of_region(const struct pd_redaction *redaction,
					const struct pd_region *region);
const struct pd_move *pd_move_of_mapping(const struct pd_redaction *redaction,
					 const struct pd_mapping *mapping);

struct pd_alias {
	char text[48];
};

/** Whether the alias stands for a name that only the key has. */
bool pd_has_private_name(const struct pd_mapped_file *file);

struct pd_alias pd_alias_of_mapping(const struct pd_redaction *redaction,
				    const struct pd_move *move);
struct pd_alias pd_alias_of_thread(const struct pd_redaction *redaction, struct pd_bytes name);
struct pd_alias pd_alias_of_event(const struct pd_redaction *redaction,
				  const struct pd_event *event);

/** The name of the architecture if it is a known one; otherwise NULL. */
const char *pd_public_arch(const struct pd_capture *capture);

/** An attr that has only what may stay. */
struct pd_attr pd_redact_attr(const struct pd_attr *attr);
