/* The public way to write a capture: a few records, straight through the encoder. */
#include <unistd.h>

#include "format/features/feature.h"
#include "format/records/encode.h"
#include "rewrite/output.h"

enum {
	SAMPLE_TYPE = PD_SAMPLE_IDENTIFIER | PD_SAMPLE_IP | PD_SAMPLE_TID | PD_SAMPLE_TIME |
		      PD_SAMPLE_CPU | PD_SAMPLE_PERIOD | PD_SAMPLE_CALLCHAIN,
	MAP_PRIVATE_FLAG = 2
};

struct pd_writer {
	struct pd_output output;
	struct pd_out out; /* What has been encoded and not yet handed to the output. */
	struct pd_encoder enc;
	struct pd_header header;
	PD_VECTOR(struct pd_event) events;
	struct pd_arena names;
};

static bool flush(struct pd_writer *writer, struct pd_job *job)
{
	struct pd_bytes bytes = { (const uint8_t *)writer->out.data, writer->out.size };
	writer->out.size = 0;
	writer->output.job = job;
	return writer->out.failed ? pd_fail_memory(&job->error)
				  : pd_output_write(&writer->output, bytes);
}

static bool flush_record(struct pd_writer *writer, bool fits, const char *what, struct pd_job *job)
{
	return fits ? flush(writer, job)
		    : pd_fail(&job->error, PD_INVALID, PD_NO_OFFSET,
			      "the %s is too long: a record has at most %d bytes", what,
			      PD_MAX_ENCODED_RECORD);
}

static bool add_event(struct pd_writer *writer, const struct pd_new_event *new_event,
		      struct pd_error *err)
{
	struct pd_event event = {
		.attr = { .type = new_event->type,
			  .config = new_event->config,
			  .sample_period = 1,
			  .sample_type = SAMPLE_TYPE,
			  .flags = PD_ATTR_SAMPLE_ID_ALL },
		.name = pd_bytes_of(new_event->name),
	};
	event.name.data = (const uint8_t *)pd_arena_copy(&writer->names, event.name, err);
	if (!event.name.data || !pd_push(&writer->events, event, err))
		return false;
	return pd_push(&writer->events.items[writer->events.count - 1].ids, writer->events.count,
		       err);
}

static struct pd_event_list events_of(const struct pd_writer *writer)
{
	return (struct pd_event_list){ writer->events.items, writer->events.count };
}

static bool begin(struct pd_writer *writer, const struct pd_new_event *events, size_t count,
		  struct pd_job *job)
{
	struct pd_error *err = &job->error;
	if (count == 0 || count > PD_MAX_EVENTS)
		return pd_fail(err, PD_INVALID, PD_NO_OFFSET, "a capture needs 1 to %d events",
			       PD_MAX_EVENTS);
	if (lseek(writer->output.fd, 0, SEEK_SET) < 0)
		return pd_fail_errno(err, "cannot write a capture to this descriptor");
	for (size_t i = 0; i < count; i++) {
		if (!add_event(writer, &events[i], err))
			return false;
	}
	/* The header comes last, so that an unfinished file cannot pass for a whole capture. */
	pd_out_repeat(&writer->out, 0, PD_FILE_HEADER_SIZE);
	pd_encode_attrs(&writer->enc, events_of(writer), &writer->header);
	writer->header.data.offset = writer->out.size;
	return flush(writer, job);
}

struct pd_writer *pd_writer_create(int fd, const struct pd_new_event *events, size_t count,
				   struct pd_job *job)
{
	struct pd_writer *writer = pd_allocate(1, sizeof(*writer), &job->error);
	if (!writer)
		return NULL;
	writer->output.fd = fd;
	writer->enc = (struct pd_encoder){ &writer->out, BYTE_ORDER == BIG_ENDIAN };
	if (begin(writer, events, count, job))
		return writer;
	pd_writer_destroy(writer);
	return NULL;
}

void pd_writer_destroy(struct pd_writer *writer)
{
	if (!writer)
		return;
	pd_each(event, &writer->events)
		free(event->ids.items);
	free(writer->events.items);
	pd_arena_deinit(&writer->names);
	pd_out_deinit(&writer->out);
	pd_output_deinit(&writer->output);
	free(writer);
}

static struct pd_trailer trailer_for(const struct pd_writer *writer, int32_t pid, int32_t tid,
				     uint64_t time)
{
	const struct pd_event *first = writer->events.items;
	return (struct pd_trailer){
		&first->attr, { .pid = pid, .tid = tid, .time = time, .id = first->ids.items[0] }
	};
}

bool pd_writer_name_thread(struct pd_writer *writer, int32_t pid, int32_t tid, uint64_t time,
			   const char *name, struct pd_job *job)
{
	struct pd_sideband comm = {
		PD_RECORD_COMM,
		.values = { [PD_COMM_PID] = (uint32_t)pid, [PD_COMM_TID] = (uint32_t)tid },
		.name = pd_bytes_of(name),
	};
	struct pd_trailer trailer = trailer_for(writer, pid, tid, time);
	return flush_record(writer, pd_encode_sideband(&writer->enc, &comm, &trailer), "name", job);
}

bool pd_writer_add_mapping(struct pd_writer *writer, const struct pd_new_mapping *new_mapping,
			   struct pd_job *job)
{
	if (new_mapping->build_id_size > PD_MAX_BUILD_ID)
		return pd_fail(&job->error, PD_INVALID, PD_NO_OFFSET,
			       "a build ID has at most %d bytes", PD_MAX_BUILD_ID);
	struct pd_mapping mapping = {
		.mode = new_mapping->in_kernel ? PD_MODE_KERNEL : PD_MODE_USER,
		.pid = new_mapping->in_kernel ? -1 : new_mapping->pid,
		.tid = new_mapping->pid,
		.addr = new_mapping->address,
		.len = new_mapping->size,
		.pgoff = new_mapping->file_offset,
		.prot = PD_PROT_READ | PD_PROT_EXEC,
		.flags = MAP_PRIVATE_FLAG,
		.has_inode = new_mapping->build_id_size == 0,
		.build_id = { new_mapping->build_id, new_mapping->build_id_size },
		.name = pd_bytes_of(new_mapping->path),
	};
	struct pd_trailer trailer =
		trailer_for(writer, mapping.pid, mapping.tid, new_mapping->time);
	bool fits = pd_encode_mapping(&writer->enc, PD_RECORD_MMAP2, 0, &mapping, &trailer);
	return flush_record(writer, fits, "path", job);
}

bool pd_writer_add_sample(struct pd_writer *writer, const struct pd_new_sample *new_sample,
			  struct pd_job *job)
{
	if (new_sample->event >= writer->events.count)
		return pd_fail(&job->error, PD_INVALID, PD_NO_OFFSET, "there is no event %zu",
			       new_sample->event);
	const struct pd_event *event = &writer->events.items[new_sample->event];
	struct pd_sample sample = {
		.who = { .pid = new_sample->pid,
			 .tid = new_sample->tid,
			 .cpu = new_sample->cpu,
			 .time = new_sample->time,
			 .id = event->ids.items[0] },
		.ip = new_sample->ip,
		.period = new_sample->period,
		.callchain = { (const uint8_t *)new_sample->callchain, new_sample->callchain_length,
			       writer->enc.big_endian },
	};
	uint16_t mode = new_sample->in_kernel ? PD_MODE_KERNEL : PD_MODE_USER;
	bool fits = pd_encode_sample(&writer->enc, &event->attr, mode, &sample);
	return flush_record(writer, fits, "call chain", job);
}

bool pd_writer_finish(struct pd_writer *writer, struct pd_job *job)
{
	const struct pd_encoder *enc = &writer->enc;
	struct pd_header *header = &writer->header;
	/* With this record the data is never empty, which would mean a killed recorder. */
	pd_end_record(enc, pd_begin_record(enc, PD_RECORD_FINISHED_ROUND, 0));
	uint64_t data_end = pd_output_size(&writer->output) + writer->out.size;
	header->data.size = data_end - header->data.offset;

	struct pd_out measure = { .counting = true };
	pd_encode_event_desc(&(struct pd_encoder){ &measure }, events_of(writer));
	pd_encode_extent(enc, (struct pd_extent){ data_end + PD_SECTION_SIZE, measure.size });
	pd_encode_event_desc(enc, events_of(writer));
	if (!flush(writer, job) || !pd_output_flush(&writer->output))
		return false;

	pd_encode_file_header(enc, header, (uint64_t[4]){ PD_BIT(PD_FEATURE_EVENT_DESC) });
	struct pd_bytes bytes = { (const uint8_t *)writer->out.data, writer->out.size };
	return writer->out.failed ? pd_fail_memory(&job->error)
				  : pd_output_patch(&writer->output, 0, bytes);
}
