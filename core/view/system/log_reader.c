#include "view/system/log_reader.h"

#include "system/off_cpu.h"
#include "view/problems.h"

enum {
	MAX_COMM = 256
};

bool pd_log_reader_init(struct pd_log_reader *reader, struct pd_chunk *chunk,
			const struct pd_log *log)
{
	*reader = (struct pd_log_reader){ chunk, log, pd_tasks_of(chunk->capture, chunk->job),
					  .end_batch = log->batch_ends.count };
	if (chunk->node->row->flags & PD_CHUNKED) {
		chunk->past_end = chunk->number >= log->batch_ends.count;
		reader->next_batch = chunk->number;
		reader->end_batch = chunk->number + !chunk->past_end;
	}
	if (reader->tasks && chunk->query->filter)
		reader->observer = pd_borrow_observer(chunk->capture, chunk->job);
	return !pd_failed(&chunk->job->error);
}

void pd_log_reader_deinit(struct pd_log_reader *reader)
{
	pd_return_observer(reader->observer);
	free(reader->rows.items);
	pd_batch_deinit(&reader->batch);
}

static bool load_rows(struct pd_log_reader *reader)
{
	struct pd_job *job = reader->chunk->job;
	reader->next_row = 0;
	reader->next_record = 0;
	reader->has_batch = false;
	return pd_keep_going(job) &&
	       pd_log_read(reader->log, reader->next_batch++, &reader->rows, &job->error);
}

/** Rows are in the order of their records, so the search goes on where it stopped. */
static bool find_record(struct pd_log_reader *reader, uint64_t number)
{
	struct pd_batch *batch = &reader->batch;
	if (!reader->has_batch && !pd_batch_load(batch, reader->log->order, reader->next_batch - 1,
						 reader->log->selection, reader->chunk->job))
		return false;
	reader->has_batch = true;
	size_t next = reader->next_record;
	while (next < batch->records.count && batch->records.items[next].number != number)
		next++;
	reader->record = next < batch->records.count ? &batch->records.items[next] : NULL;
	reader->next_record = next;
	return true;
}

static bool passes_filters(const struct pd_log_reader *reader, const struct pd_log_row *row)
{
	static const struct pd_record no_record = { .number = PD_NO_RECORD };
	const struct pd_log_thread *thread = &reader->log->threads.items[row->thread];
	int32_t pid = thread->pid ?: pd_identify_thread(reader, thread, row->time).pid;
	struct pd_identity who = { row->cpu == PD_NO_CPU ? 0 : PD_HAS_CPU, pid ?: -1, thread->tid,
				   row->cpu, row->time };
	struct pd_job *job = reader->chunk->job;
	return pd_observe_thread(reader->observer, reader->record ?: &no_record, who, job) &&
	       pd_query_keeps(reader->chunk->query, reader->observer, job);
}

static bool keeps(struct pd_log_reader *reader, const struct pd_log_row *row)
{
	struct pd_time_range times = reader->chunk->query->times;
	if (row->time < times.first || row->time > times.last)
		return false;
	if ((reader->wants_records || reader->observer) && !find_record(reader, row->record))
		return false;
	return !reader->observer || passes_filters(reader, row);
}

const void *pd_next_log_row(struct pd_log_reader *reader)
{
	while (!pd_failed(&reader->chunk->job->error)) {
		if (reader->next_row == reader->rows.count) {
			if (reader->next_batch == reader->end_batch || !load_rows(reader))
				break;
			continue;
		}
		const struct pd_log_row *row =
			(const void *)(reader->rows.items + reader->next_row);
		reader->next_row += PD_LOG_ROW_SIZE;
		if (keeps(reader, row))
			return row;
	}
	return NULL;
}

struct pd_thread_identity pd_identify_thread(const struct pd_log_reader *reader,
					     const struct pd_log_thread *thread, uint64_t time)
{
	struct pd_bytes comm = { (const uint8_t *)thread->comm, sizeof(thread->comm) };
	struct pd_thread_identity who = { thread->pid, thread->tid, pd_until_nul(comm) };
	pd_epoch epoch = pd_epoch_of(reader->tasks, time, UINT64_MAX);
	const struct pd_thread *known = pd_thread_at(reader->tasks, thread->tid, epoch);
	size_t name = known ? pd_comm_at(known, epoch) : PD_NO_NAME;
	if (known && who.pid <= 0)
		who.pid = known->process->pid;
	if (name != PD_NO_NAME)
		who.comm = reader->tasks->comms.list.items[name];
	who.comm.size = PD_MIN(who.comm.size, MAX_COMM);
	return who;
}

void pd_begin_log_line(const struct pd_log_reader *reader, const struct pd_log_row *row,
		       struct pd_sink *sink)
{
	struct pd_thread_identity who =
		pd_identify_thread(reader, &reader->log->threads.items[row->thread], row->time);
	pd_begin_line(sink);
	pd_put_uint(sink, "time", row->time);
	if (row->cpu != PD_NO_CPU)
		pd_put_uint(sink, "cpu", row->cpu);
	if (who.pid > 0)
		pd_put_int(sink, "pid", who.pid);
	pd_put_int(sink, "tid", who.tid);
	if (who.comm.size)
		pd_put_text(sink, "comm", who.comm);
}

void pd_report_unmeasured(struct pd_chunk *chunk, const char *area, const char *what,
			  uint64_t count)
{
	struct pd_error problem = { 0 };
	if (count == 0)
		return;
	pd_fail(&problem, PD_NOT_FOUND, PD_NO_OFFSET, "%s: %" PRIu64, what, count);
	pd_report(chunk, area, NULL, 0, &problem);
}
