/* The public way through a capture's records. */
#include "format/container/reader.h"
#include "format/records/describe.h"
#include "view/record_line.h"

struct pd_iterator {
	struct pd_capture *capture;
	struct pd_reader reader;
	size_t next_block;
	struct pd_record record;
	bool on_record;
	struct pd_item item;
	char type_name[PD_TYPE_NAME_SIZE];
	PD_VECTOR(uint64_t) callchain;
	struct pd_out line;
};

struct pd_iterator *pd_iterator_create(struct pd_capture *capture, struct pd_job *job)
{
	struct pd_iterator *iterator = pd_allocate(1, sizeof(*iterator), &job->error);
	if (iterator)
		iterator->capture = capture;
	return iterator;
}

void pd_iterator_destroy(struct pd_iterator *iterator)
{
	if (!iterator)
		return;
	pd_reader_deinit(&iterator->reader);
	free(iterator->callchain.items);
	pd_out_deinit(&iterator->line);
	free(iterator);
}

static bool advance(struct pd_iterator *iterator, struct pd_job *job)
{
	struct pd_reader *reader = &iterator->reader;
	while (!pd_reader_next(reader, &iterator->record, &job->error)) {
		if (!pd_keep_going(job) ||
		    !pd_reader_load(reader, iterator->capture, iterator->next_block, PD_ALL_TYPES,
				    job) ||
		    reader->block.records == 0)
			return false;
		iterator->next_block++;
	}
	return true;
}

static void copy_identity(const struct pd_identity *who, struct pd_item *item)
{
	item->has |= who->has & (PD_HAS_PID | PD_HAS_TID | PD_HAS_CPU | PD_HAS_TIME);
	item->pid = who->pid;
	item->tid = who->tid;
	item->cpu = who->cpu;
	item->time = who->time;
	item->event = who->event ? (const char *)who->event->name.data : NULL;
}

static bool decode_sample(struct pd_iterator *iterator, struct pd_error *err)
{
	struct pd_item *item = &iterator->item;
	struct pd_sample sample;
	struct pd_error damage;
	damage.cause = PD_OK;
	pd_read_sample(&iterator->capture->events, &iterator->record, &sample, &damage);
	copy_identity(&sample.who, item);
	if (sample.has & PD_SAMPLE_IP) {
		item->has |= PD_HAS_IP;
		item->ip = sample.ip;
	}
	if (sample.has & PD_SAMPLE_PERIOD) {
		item->has |= PD_HAS_PERIOD;
		item->period = sample.period;
	}
	if (!(sample.has & PD_SAMPLE_CALLCHAIN))
		return true;
	if (!pd_reserve(&iterator->callchain, sample.callchain.count, err))
		return false;
	for (size_t i = 0; i < sample.callchain.count; i++)
		iterator->callchain.items[i] = pd_word(sample.callchain, i);
	item->has |= PD_HAS_CALLCHAIN;
	item->callchain = iterator->callchain.items;
	item->callchain_length = sample.callchain.count;
	return true;
}

const struct pd_item *pd_iterator_next(struct pd_iterator *iterator, struct pd_job *job)
{
	const struct pd_record *record = &iterator->record;
	iterator->on_record = advance(iterator, job);
	if (!iterator->on_record)
		return NULL;
	iterator->item = (struct pd_item){
		.type = record->type,
		.misc = record->misc,
		.type_name = pd_record_type_name(record->type, iterator->type_name),
		.offset = record->offset,
		.data = record->bytes.data,
		.size = record->bytes.size,
		.part = iterator->capture->parts.items[record->part].name,
	};
	if (record->type == PD_RECORD_SAMPLE)
		return decode_sample(iterator, &job->error) ? &iterator->item : NULL;
	struct pd_identity who;
	pd_identify(iterator->capture, record, &who);
	copy_identity(&who, &iterator->item);
	return &iterator->item;
}

const char *pd_iterator_line(struct pd_iterator *iterator, enum pd_notation notation,
			     struct pd_job *job)
{
	struct pd_out *line = &iterator->line;
	struct pd_line_writer writer;
	struct pd_error problem;
	*line = (struct pd_out){ .data = line->data, .capacity = line->capacity };
	if (!iterator->on_record) {
		pd_fail(&job->error, PD_INVALID, PD_NO_OFFSET, "the iterator is on no record");
		return NULL;
	}
	enum pd_style style = notation == PD_AS_JSON ? PD_JSON : PD_LOGFMT;
	pd_line_writer_init(&writer, iterator->capture, line, style, job);
	pd_begin_line(&writer.sink);
	pd_write_record(&writer, &iterator->record, &problem);
	pd_end_line(&writer.sink);
	pd_out_char(line, '\0');
	if (line->failed)
		pd_fail_memory(&job->error);
	return pd_failed(&job->error) ? NULL : line->data;
}
