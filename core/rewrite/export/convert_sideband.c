/* The records other than samples that an export writes anew or adds. */
#include "format/records/describe.h"
#include "rewrite/export/conversion.h"

enum {
	PROT_BITS = PD_PROT_READ | PD_PROT_WRITE | PD_PROT_EXEC,
	SHARED_OR_PRIVATE = 3
};

static struct pd_trailer trailer_for(const struct pd_converter *converter,
				     const struct pd_identity *who)
{
	struct pd_event_list events = pd_converted_events(converter->conversion);
	struct pd_trailer trailer = { .who = *who };
	if (!who->event)
		trailer.who.id = 0;
	if (events.count)
		trailer.attr = &events.items[who->event ? who->event->index : 0].attr;
	return trailer;
}

/** Writes a mapping from what the model knows of it, for the pid and tid of `owner`. */
static void put_region(struct pd_converter *converter, const struct pd_region *region,
		       const struct pd_mapping *owner, const struct pd_identity *who)
{
	const struct pd_conversion *conversion = converter->conversion;
	const struct pd_mapped_file *file =
		&conversion->references.tasks->files.items[region->file];
	struct pd_mapping mapping = {
		.mode = file->mode,
		.pid = owner->pid,
		.tid = owner->tid,
		.prot = region->prot & PROT_BITS,
		.flags = region->flags & SHARED_OR_PRIVATE,
		.has_inode = file->build_id.size == 0,
		.build_id = file->build_id,
	};
	struct pd_alias alias;
	if (pd_is_redacted(conversion)) {
		const struct pd_move *move = pd_move_of_region(&conversion->redaction, region);
		alias = pd_alias_of_mapping(&conversion->redaction, move);
		mapping.addr = move->to;
		mapping.len = move->size;
		mapping.pgoff = move->pgoff;
		mapping.name = pd_bytes_of(alias.text);
	} else {
		mapping.addr = region->start;
		mapping.len = region->last - region->start + 1;
		mapping.pgoff = region->pgoff;
		mapping.prot = region->prot;
		mapping.flags = region->flags;
		mapping.major = region->major;
		mapping.minor = region->minor;
		mapping.inode = file->inode;
		mapping.generation = file->generation;
		mapping.name = file->name;
	}
	struct pd_trailer trailer = trailer_for(converter, who);
	uint16_t misc = mapping.prot & PD_PROT_EXEC ? 0 : PD_MISC_MMAP_DATA;
	if (!pd_encode_mapping(&converter->enc, PD_RECORD_MMAP2, misc, &mapping, &trailer))
		++*pd_omitted_records(&converter->omissions, PD_RECORD_MMAP2);
}

static void put_sideband(struct pd_converter *converter, struct pd_sideband sideband,
			 const struct pd_identity *who)
{
	const struct pd_conversion *conversion = converter->conversion;
	struct pd_trailer trailer = trailer_for(converter, who);
	struct pd_alias alias;
	if (pd_is_redacted(conversion) && sideband.type == PD_RECORD_COMM) {
		alias = pd_alias_of_thread(&conversion->redaction, sideband.name);
		sideband.name = pd_bytes_of(alias.text);
	}
	if (!pd_encode_sideband(&converter->enc, &sideband, &trailer))
		++*pd_omitted_records(&converter->omissions, sideband.type);
}

static enum pd_verdict redact_mapping(struct pd_converter *converter,
				      const struct pd_record *record, const struct pd_identity *who)
{
	struct pd_error damage = { 0 };
	struct pd_mapping mapping;
	if (!pd_read_mapping(record, &mapping, &damage))
		return PD_CANNOT_KEEP;
	const struct pd_move *move =
		pd_move_of_mapping(&converter->conversion->redaction, &mapping);
	if (move)
		put_region(converter, move->region, &mapping, who);
	return move ? PD_KEEP : PD_CANNOT_KEEP;
}

static enum pd_verdict redact_sideband(struct pd_converter *converter,
				       const struct pd_record *record,
				       const struct pd_identity *who)
{
	const struct pd_redaction *redaction = &converter->conversion->redaction;
	struct pd_error damage = { 0 };
	struct pd_sideband sideband;
	struct pd_alias alias;
	if (!pd_read_sideband(record, &sideband, &damage))
		return PD_CANNOT_KEEP;
	sideband.misc &= PD_MISC_MODE | pd_record_kind_of(record->type)->known_misc;
	if (record->type == PD_RECORD_KSYMBOL) {
		struct pd_mapping mapping = { PD_MODE_KERNEL,
					      .addr = sideband.values[PD_KSYMBOL_ADDR],
					      .len = sideband.values[PD_KSYMBOL_LEN],
					      .name = sideband.name };
		const struct pd_move *move = pd_move_of_mapping(redaction, &mapping);
		if (!move)
			return PD_CANNOT_KEEP;
		alias = pd_alias_of_mapping(redaction, move);
		sideband.values[PD_KSYMBOL_ADDR] = move->to;
		sideband.name = pd_bytes_of(alias.text);
	}
	put_sideband(converter, sideband, who);
	return PD_KEEP;
}

enum pd_verdict pd_redact_record(struct pd_converter *converter, const struct pd_record *record,
				 const struct pd_identity *who)
{
	switch (record->type) {
	case PD_RECORD_MMAP:
	case PD_RECORD_MMAP2:
		return redact_mapping(converter, record, who);
	case PD_RECORD_COMM:
	case PD_RECORD_FORK:
	case PD_RECORD_EXIT:
	case PD_RECORD_LOST:
	case PD_RECORD_LOST_SAMPLES:
	case PD_RECORD_THROTTLE:
	case PD_RECORD_UNTHROTTLE:
	case PD_RECORD_SWITCH:
	case PD_RECORD_SWITCH_CPU_WIDE:
	case PD_RECORD_KSYMBOL:
		return redact_sideband(converter, record, who);
	case PD_RECORD_FINISHED_ROUND:
		pd_end_record(&converter->enc, pd_begin_record(&converter->enc, record->type, 0));
		return PD_KEEP;
	case PD_RECORD_CALLCHAIN:
	case PD_RECORD_EVENT_ID:
		return PD_NOT_NEEDED; /* The samples and the attrs have what they say. */
	default:
		return PD_CANNOT_KEEP;
	}
}

static void put_thread_marks(struct pd_converter *converter, struct pd_thread_marks thread,
			     struct pd_identity who)
{
	if (who.tid != (int32_t)thread.tid)
		who.pid = -1;
	who.tid = thread.tid;
	for (enum pd_slice_mark mark = 0; mark < PD_MARK_COUNT; mark++) {
		struct pd_sideband record = { PD_RECORD_LOST_SAMPLES, pd_misc_of_mark(mark) };
		if (thread.marks & PD_BIT(mark))
			put_sideband(converter, record, &who);
	}
}

void pd_put_marks(struct pd_converter *converter, const struct pd_record *record,
		  struct pd_record_marks marks)
{
	struct pd_capture *capture = converter->conversion->capture;
	struct pd_identity who;
	if (!marks.own.marks && !marks.other.marks)
		return;
	if (record->type == PD_RECORD_SAMPLE)
		pd_identify(capture, record, &who);
	else
		pd_read_trailer(&capture->events, record, &who);
	put_thread_marks(converter, marks.own, who);
	put_thread_marks(converter, marks.other, who);
}

static void put_inherited_name(struct pd_converter *converter, const struct pd_process *child,
			       enum pd_mode mode, const struct pd_identity *who)
{
	const struct pd_tasks *tasks = converter->conversion->references.tasks;
	const struct pd_thread *thread = pd_thread_in(tasks, mode, child->pid, child->since);
	size_t name = thread ? pd_comm_at(thread, child->since) : PD_NO_NAME;
	if (name == PD_NO_NAME)
		return;
	uint32_t pid = (uint32_t)child->pid;
	struct pd_sideband comm = {
		PD_RECORD_COMM, mode, { pid, pid }, tasks->comms.list.items[name]
	};
	put_sideband(converter, comm, who);
}

void pd_put_inheritance(struct pd_converter *converter, const struct pd_record *record,
			const struct pd_identity *who)
{
	const struct pd_references *references = &converter->conversion->references;
	struct pd_error damage = { 0 };
	struct pd_sideband fork;
	if (!pd_read_sideband(record, &fork, &damage) ||
	    fork.values[PD_TASK_PID] != fork.values[PD_TASK_TID] || record->misc & PD_MISC_EXEC)
		return;
	int32_t pid = (int32_t)fork.values[PD_TASK_PID];
	const struct pd_process *child =
		pd_process_of_record(references->tasks, record, pid, who->time);
	const struct pd_referenced_process *needs =
		pd_map_find(&references->processes, (uintptr_t)child);
	if (!needs)
		return;
	struct pd_identity own = *who;
	own.pid = pid;
	own.tid = pid;
	if (needs->runs_as_forked)
		put_inherited_name(converter, child, pd_record_mode(record), &own);
	/* The list starts with the oldest ancestor's. A parent that is kept passes on its own. */
	if (!needs->inherited.count ||
	    (needs->inherited.items[0]->process == child->parent &&
	     pd_map_find(&references->processes, (uintptr_t)child->parent)))
		return;
	pd_each(region, &needs->inherited)
		put_region(converter, *region, &(struct pd_mapping){ .pid = pid, .tid = pid },
			   &own);
}
