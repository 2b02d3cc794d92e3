#include "model/task_changes.h"

#include <sys/sysmacros.h>

#include "format/features/init_map.h"
#include "format/records/trailer.h"
#include "model/memory_names.h"
#include "model/task_records.h"

enum {
	MAX_CHANGES = 1 << 24, /* Each takes up to 300 bytes while the model is built. */
	KSYMBOL_UNREGISTER = 1
};

struct change_collector {
	struct pd_capture *capture;
	struct pd_tasks *tasks;
	struct pd_names *file_keys;
	struct pd_changes *changes;
	pd_buffer key;
	bool before_data;
};

static bool is_injected(struct pd_bytes name)
{
	return pd_ends_with(name, ".so") &&
	       memmem(name.data, name.size, "/jitted-", strlen("/jitted-"));
}

static bool is_jitdump(struct pd_bytes name)
{
	return pd_ends_with(name, ".dump") &&
	       memmem(name.data, name.size, "/jit-", strlen("/jit-"));
}

static struct pd_mapped_file classify(const struct pd_mapping *mapping)
{
	struct pd_mapped_file file = { mapping->name, mapping->build_id, mapping->mode };
	struct pd_bytes name = mapping->name;
	if (file.mode == PD_MODE_KERNEL || file.mode == PD_MODE_GUEST_KERNEL) {
		if (pd_starts_with(name, "[kernel.kallsyms") ||
		    pd_starts_with(name, "[guest.kernel.kallsyms"))
			file.kind = PD_MAPPED_KERNEL;
		else if (pd_starts_with(name, "/") || pd_starts_with(name, "["))
			file.kind = PD_MAPPED_MODULE;
		return file;
	}
	if (file.mode != PD_MODE_GUEST_USER)
		file.mode = PD_MODE_USER;
	if (pd_names_anonymous_memory(name)) {
		file.kind = PD_MAPPED_ANONYMOUS;
		file.pid = mapping->pid;
		return file;
	}
	if (is_jitdump(name)) {
		file.kind = PD_MAPPED_JITDUMP;
		file.pid = mapping->pid;
	}
	/* perf inject makes up the generation, and counts unwind tables as code. */
	if (mapping->inode && !is_injected(name)) {
		file.device = makedev(mapping->major, mapping->minor);
		file.inode = mapping->inode;
		file.generation = mapping->generation;
	}
	return file;
}

/** The file's number; PD_NO_NAME on failure. */
static size_t add_keyed_file(struct change_collector *collector, struct pd_mapped_file file,
			     uint64_t generation, struct pd_error *err)
{
	pd_buffer *key = &collector->key;
	uint64_t head[] = { (uint64_t)file.mode << 16 | file.kind << 8 | file.build_id.size,
			    (uint32_t)file.pid, file.inode, generation };
	key->count = 0;
	if (!pd_append(key, head, sizeof(head), err) ||
	    !pd_append(key, file.build_id.data, file.build_id.size, err) ||
	    !pd_append(key, file.name.data, file.name.size, err))
		return PD_NO_NAME;
	size_t number = pd_names_add(collector->file_keys,
				     (struct pd_bytes){ key->items, key->count }, err);
	if (number != collector->tasks->files.count)
		return number;
	file.build_id.data = collector->file_keys->list.items[number].data + sizeof(head);
	file.name.data = file.build_id.data + file.build_id.size;
	return pd_push(&collector->tasks->files, file, err) ? number : PD_NO_NAME;
}

/** An inode's number is reused with another generation, which perf leaves 0 for running tasks. */
static size_t add_file(struct change_collector *collector, struct pd_mapped_file file,
		       struct pd_error *err)
{
	size_t number = add_keyed_file(collector, file, 0, err);
	if (number == PD_NO_NAME || !file.generation)
		return number;
	struct pd_mapped_file *first = &collector->tasks->files.items[number];
	first->generation = first->generation ?: file.generation;
	return first->generation == file.generation
		       ? number
		       : add_keyed_file(collector, file, file.generation, err);
}

/** False if there is nothing to map, and on failure. */
static bool add_region(struct change_collector *collector, const struct pd_mapping *mapping,
		       struct pd_mapped_file file, struct pd_change *change, struct pd_error *err)
{
	/* For the kernel, start and length 0 mean everything. */
	if (mapping->len == 0 && (file.kind != PD_MAPPED_KERNEL || mapping->addr))
		return false;
	size_t number = add_file(collector, file, err);
	if (number == PD_NO_NAME)
		return false;
	struct pd_mapped_file *added = &collector->tasks->files.items[number];
	/* An MMAP2 without an inode was made up by some tool, and so may its length be. */
	if (mapping->prot & PD_PROT_EXEC && (file.inode || !mapping->has_inode))
		added->code_end = PD_MAX(added->code_end, mapping->pgoff + mapping->len);
	bool in_user_space = file.mode == PD_MODE_USER || file.mode == PD_MODE_GUEST_USER;
	struct pd_region region = {
		.start = mapping->addr,
		.last = mapping->addr + PD_MIN(mapping->len - 1, UINT64_MAX - mapping->addr),
		.pgoff = mapping->pgoff,
		.inode = mapping->inode,
		.major = mapping->major,
		.minor = mapping->minor,
		.prot = mapping->prot,
		.flags = mapping->flags,
		.file = (uint32_t)number,
		.recorded_file = (uint32_t)number,
		.is_memory = file.kind == PD_MAPPED_ANONYMOUS ||
			     (in_user_space && pd_names_memory_file(added->name)),
		.is_injected = is_injected(added->name),
	};
	change->type = PD_RECORD_MMAP;
	change->pid = mapping->pid;
	change->tid = mapping->tid;
	change->subject = (uint32_t)collector->changes->regions.count;
	return pd_push(&collector->changes->regions, region, err);
}

static bool read_ksymbol(struct change_collector *collector, struct pd_cursor *cur,
			 struct pd_change *change, struct pd_error *err)
{
	struct pd_mapping mapping = { PD_MODE_KERNEL, .prot = PD_PROT_READ | PD_PROT_EXEC };
	mapping.addr = pd_read_u64(cur, "addr");
	mapping.len = pd_read_u32(cur, "len");
	pd_read_u16(cur, "ksym_type");
	uint16_t flags = pd_read_u16(cur, "flags");
	struct pd_mapped_file file = { pd_read_padded(cur, cur->left, "name"),
				       .mode = PD_MODE_KERNEL, .kind = PD_MAPPED_KSYMBOL };
	return pd_cursor_ok(cur) && !(flags & KSYMBOL_UNREGISTER) &&
	       add_region(collector, &mapping, file, change, err);
}

static bool read_thread_change(struct change_collector *collector, struct pd_cursor *cur,
			       struct pd_change *change, struct pd_error *err)
{
	bool has_parent = change->type == PD_RECORD_FORK || change->type == PD_RECORD_EXIT;
	change->pid = pd_read_s32(cur, "pid");
	change->parent_pid = has_parent ? pd_read_s32(cur, "ppid") : 0;
	change->tid = pd_read_s32(cur, "tid");
	change->parent_tid = has_parent ? pd_read_s32(cur, "ptid") : 0;
	if (change->type != PD_RECORD_COMM || !pd_cursor_ok(cur))
		return pd_cursor_ok(cur);
	size_t name =
		pd_names_add(&collector->tasks->comms, pd_read_padded(cur, cur->left, "comm"), err);
	change->subject = (uint32_t)name;
	return name != PD_NO_NAME;
}

/** False if the record changes nothing or is damaged, and on failure. */
static bool read_change(struct change_collector *collector, const struct pd_record *record,
			struct pd_change *change, struct pd_error *err)
{
	struct pd_error damage;
	damage.cause = PD_OK;
	struct pd_cursor cur = pd_record_body(record, &damage);
	struct pd_mapping mapping;
	switch (record->type) {
	case PD_RECORD_MMAP:
	case PD_RECORD_MMAP2:
		return pd_read_mapping(record, &mapping, &damage) &&
		       add_region(collector, &mapping, classify(&mapping), change, err);
	case PD_RECORD_KSYMBOL:
		return read_ksymbol(collector, &cur, change, err);
	case PD_RECORD_COMM:
	case PD_RECORD_FORK:
	case PD_RECORD_EXIT:
	case PD_RECORD_ITRACE_START:
		return read_thread_change(collector, &cur, change, err);
	default:
		return false;
	}
}

static bool collect(void *context, const struct pd_record *record, struct pd_error *err)
{
	struct change_collector *collector = context;
	struct pd_changes *changes = collector->changes;
	struct pd_change change = {
		.record_number = record->number,
		.sequence = (uint32_t)changes->list.count,
		.type = record->type,
		.exec = record->misc & PD_MISC_EXEC,
		.in_guest = pd_is_guest(pd_record_mode(record)),
	};
	if (changes->list.count == MAX_CHANGES)
		return pd_fail(err, PD_UNSUPPORTED, record->offset,
			       "more thread and mapping records than the limit of %d", MAX_CHANGES);
	if (!read_change(collector, record, &change, err))
		return !pd_failed(err);
	struct pd_identity trailer;
	pd_read_trailer(&collector->capture->events, record, &trailer);
	if (changes->timed && !collector->before_data && trailer.time != UINT64_MAX)
		change.time = trailer.time;
	return pd_push(&changes->list, change, err);
}

/** Without a time on every record, file order is all there is to go by. */
static bool is_timed(const struct pd_events *events)
{
	for (size_t i = 0; i < events->count; i++) {
		if (!events->list[i]->head_at[PD_HEAD_TIME] || !events->list[i]->trailer_size)
			return false;
	}
	return true;
}

bool pd_collect_changes(struct pd_capture *capture, struct pd_tasks *tasks,
			struct pd_names *file_keys, struct pd_changes *changes, struct pd_job *job)
{
	struct change_collector collector = { capture, tasks, file_keys, changes,
					      .before_data = true };
	struct pd_error damage = { 0 };
	if (!pd_index_finish(capture, job))
		return false;
	changes->timed = is_timed(&capture->events);
	bool ok = pd_for_each_init_map_record(capture, collect, &collector, &damage, &job->error);
	collector.before_data = false;
	ok = ok && pd_for_each_task_record(capture, PD_TASK_TYPES, collect, &collector, job);
	free(collector.key.items);
	return ok;
}

void pd_changes_deinit(struct pd_changes *changes)
{
	free(changes->list.items);
	free(changes->regions.items);
}
