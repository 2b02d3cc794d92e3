#include "rewrite/export/slice.h"

#include "format/container/reader.h"
#include "format/features/simpleperf_files.h"
#include "rewrite/edits/kernel_names.h"
#include "system/marks.h"

bool pd_slice_has_file(const struct pd_slice *slice, struct pd_bytes name, enum pd_mode mode)
{
	/* The table may call the vdso [vdso32]. */
	return pd_is_kernel_mode(mode) || pd_starts_with(name, "[vdso") ||
	       pd_names_find(&slice->files, name) != PD_NO_NAME;
}

static bool note_dso(void *context, const struct pd_record *record, struct pd_error *err)
{
	struct pd_slice *slice = context;
	struct pd_error damage = { 0 };
	struct pd_cursor body = pd_record_body(record, &damage);
	bool is_kernels = pd_read_u64(&body, "dso_type") <= PD_FILE_MODULE;
	uint64_t id = pd_read_u64(&body, "dso_id");
	pd_read_u64(&body, "min_vaddr");
	struct pd_bytes name = pd_until_nul(pd_read_rest(&body));
	return !pd_slice_has_file(slice, name, is_kernels ? PD_MODE_KERNEL : PD_MODE_USER) ||
	       pd_map_add(&slice->dso_ids, id, err);
}

bool pd_slice_init(struct pd_slice *slice, const struct pd_query *query,
		   const struct pd_references *references, struct pd_job *job)
{
	const struct pd_mapped_file *files = references->tasks->files.items;
	slice->query = query;
	slice->references = references;
	pd_each(region, &references->regions) {
		pd_names_add(&slice->files, files[(*region)->file].name, &job->error);
		pd_names_add(&slice->files, files[(*region)->recorded_file].name, &job->error);
	}
	return !pd_failed(&job->error) &&
	       pd_for_each_record(query->capture, pd_type_bit(PD_RECORD_DSO), note_dso, slice, job);
}

void pd_slice_deinit(struct pd_slice *slice)
{
	pd_names_deinit(&slice->files);
	pd_map_deinit(&slice->dso_ids);
}

const struct pd_process *pd_process_of_record(const struct pd_tasks *tasks,
					      const struct pd_record *record, int32_t pid,
					      uint64_t time)
{
	return pd_process_in(tasks, pd_record_mode(record), pid,
			     pd_epoch_of(tasks, time == UINT64_MAX ? 0 : time, record->number));
}

static bool has_process(const struct pd_slice *slice, const struct pd_record *record, int32_t pid,
			uint64_t time)
{
	const struct pd_references *references = slice->references;
	/* What perf makes up at the start has no time, and is about whoever had the pid then. */
	if (time == 0)
		return pd_map_find(&references->pids, (uint32_t)pid);
	return pd_map_find(&references->processes,
			   (uintptr_t)pd_process_of_record(references->tasks, record, pid, time));
}

static bool has_time(const struct pd_slice *slice, uint64_t time)
{
	return time == 0 || (time >= slice->query->times.first && time <= slice->query->times.last);
}

static bool needs_mapping(const struct pd_slice *slice, const struct pd_record *record,
			  uint64_t time, struct pd_error *damage)
{
	struct pd_mapping mapping;
	return pd_read_mapping(record, &mapping, damage) &&
	       (pd_is_kernel_mode(mapping.mode) ||
		(pd_slice_has_file(slice, mapping.name, mapping.mode) &&
		 has_process(slice, record, mapping.pid, time)));
}

static bool needs_simpleperf_chain(const struct pd_slice *slice, const struct pd_record *record,
				   struct pd_cursor *body)
{
	int32_t pid = pd_read_s32(body, "pid");
	pd_read_bytes(body, 12, "tid and chain_type");
	uint64_t time = pd_read_u64(body, "time");
	return has_time(slice, time) && has_process(slice, record, pid, time);
}

static enum pd_verdict keep_if(bool is_needed)
{
	return is_needed ? PD_KEEP : PD_NOT_NEEDED;
}

enum pd_verdict pd_slice_judge(const struct pd_slice *slice, const struct pd_record *record,
			       const struct pd_identity *who)
{
	struct pd_error damage;
	damage.cause = PD_OK;
	struct pd_cursor body = pd_record_body(record, &damage);
	enum pd_slice_mark mark;
	if (pd_read_mark(record, &mark))
		return PD_NOT_NEEDED; /* A slice of a slice has its own. */
	switch (record->type) {
	case PD_RECORD_MMAP:
	case PD_RECORD_MMAP2:
		return keep_if(needs_mapping(slice, record, who->time, &damage));
	case PD_RECORD_COMM:
	case PD_RECORD_FORK:
	case PD_RECORD_READ:
	case PD_RECORD_NAMESPACES:
		return keep_if(has_process(slice, record, pd_read_s32(&body, "pid"), who->time));
	case PD_RECORD_EXIT:
		return keep_if(has_time(slice, who->time) &&
			       has_process(slice, record, pd_read_s32(&body, "pid"), who->time));
	case PD_RECORD_SWITCH:
	case PD_RECORD_SWITCH_CPU_WIDE:
		return keep_if(has_time(slice, who->time) &&
			       has_process(slice, record, who->pid, who->time));
	case PD_RECORD_LOST:
	case PD_RECORD_LOST_SAMPLES:
	case PD_RECORD_THROTTLE:
	case PD_RECORD_UNTHROTTLE:
		return keep_if(has_time(slice, who->time));
	case PD_RECORD_CGROUP:
		return keep_if(pd_map_find(&slice->references->cgroups, pd_read_u64(&body, "id")));
	case PD_RECORD_CALLCHAIN:
		return keep_if(needs_simpleperf_chain(slice, record, &body));
	case PD_RECORD_DSO:
	case PD_RECORD_SYMBOL:
		pd_read_bytes(&body, record->type == PD_RECORD_DSO ? 8 : 16, "the fields");
		return keep_if(pd_map_find(&slice->dso_ids, pd_read_u64(&body, "dso_id")));
	case PD_RECORD_HEADER_TRACING_DATA:
	case PD_RECORD_TRACING_DATA:
		return PD_NOT_NEEDED; /* It is a feature too. */
	case PD_RECORD_KSYMBOL:
	case PD_RECORD_BPF_EVENT:
	case PD_RECORD_TEXT_POKE:
	case PD_RECORD_HEADER_EVENT_TYPE:
	case PD_RECORD_FINISHED_ROUND:
	case PD_RECORD_CPU_MAP:
	case PD_RECORD_EVENT_UPDATE:
	case PD_RECORD_TIME_CONV:
	case PD_RECORD_FINISHED_INIT:
	case PD_RECORD_KERNEL_SYMBOL:
	case PD_RECORD_EVENT_ID:
		return PD_KEEP;
	default:
		return PD_CANNOT_KEEP;
	}
}
