#include "format/records/trailer.h"

enum {
	LARGEST_TRAILER = 48
};

/** The fixed part of each kernel record, with its header. */
static const uint8_t fixed_sizes[] = {
	[PD_RECORD_MMAP] = 40,
	[PD_RECORD_LOST] = 24,
	[PD_RECORD_COMM] = 16,
	[PD_RECORD_EXIT] = 32,
	[PD_RECORD_THROTTLE] = 32,
	[PD_RECORD_UNTHROTTLE] = 32,
	[PD_RECORD_FORK] = 32,
	[PD_RECORD_READ] = 24,
	[PD_RECORD_MMAP2] = 72,
	[PD_RECORD_AUX] = 32,
	[PD_RECORD_ITRACE_START] = 16,
	[PD_RECORD_LOST_SAMPLES] = 16,
	[PD_RECORD_SWITCH] = 8,
	[PD_RECORD_SWITCH_CPU_WIDE] = 16,
	[PD_RECORD_NAMESPACES] = 24,
	[PD_RECORD_KSYMBOL] = 24,
	[PD_RECORD_BPF_EVENT] = 24,
	[PD_RECORD_CGROUP] = 16,
	[PD_RECORD_TEXT_POKE] = 20,
	[PD_RECORD_AUX_OUTPUT_HW_ID] = 16,
	[PD_RECORD_CALLCHAIN_DEFERRED] = 24,
};

/** The least that a record needs before its trailer. This may be more than it has. */
static size_t size_before_trailer(const struct pd_record *record)
{
	size_t size = record->type < PD_COUNT(fixed_sizes) ? fixed_sizes[record->type] : 0;
	const uint8_t *data = record->bytes.data;
	if (size > record->bytes.size)
		return size;
	switch (record->type) {
	case PD_RECORD_MMAP:
	case PD_RECORD_MMAP2:
	case PD_RECORD_COMM:
	case PD_RECORD_KSYMBOL:
	case PD_RECORD_CGROUP:
		return size + strnlen((const char *)data + size, record->bytes.size - size) + 1;
	case PD_RECORD_TEXT_POKE:
		return size + pd_load(data + 16, 2, record->big_endian) +
		       pd_load(data + 18, 2, record->big_endian);
	default:
		return PD_MAX(size, PD_RECORD_HEADER_SIZE);
	}
}

/**
 * A kernel bug overstates the size of three types when several events ask for them. The trailer
 * then follows the fields at once, with junk behind it. Returns where the record really ends.
 */
static size_t true_size(struct pd_events *events, const struct pd_record *record, size_t fields)
{
	if (record->type != PD_RECORD_KSYMBOL && record->type != PD_RECORD_BPF_EVENT &&
	    record->type != PD_RECORD_TEXT_POKE)
		return record->bytes.size;
	struct pd_record shorter = *record;
	fields = (fields + 7) & ~(size_t)7;
	for (size_t trailer = 8; trailer <= LARGEST_TRAILER; trailer += 8) {
		shorter.bytes.size = fields + trailer;
		if (shorter.bytes.size >= record->bytes.size)
			break;
		bool stray;
		const struct pd_event *event = pd_event_of(events, &shorter, &stray);
		bool blank = pd_all_zero((struct pd_bytes){ record->bytes.data + fields, trailer });
		if (event && !stray && !blank && event->trailer_size == trailer)
			return shorter.bytes.size;
	}
	return record->bytes.size;
}

static void read_fields(const uint8_t *at, uint64_t sample_type, bool big_endian,
			struct pd_identity *identity)
{
	if (sample_type & PD_SAMPLE_TID) {
		identity->has |= PD_HAS_PID | PD_HAS_TID;
		identity->pid = (int32_t)pd_load(at, 4, big_endian);
		identity->tid = (int32_t)pd_load(at + 4, 4, big_endian);
		at += 8;
	}
	if (sample_type & PD_SAMPLE_TIME) {
		identity->has |= PD_HAS_TIME;
		identity->time = pd_load(at, 8, big_endian);
		at += 8;
	}
	if (sample_type & PD_SAMPLE_ID) {
		identity->has |= PD_HAS_ID;
		identity->id = pd_load(at, 8, big_endian);
		at += 8;
	}
	if (sample_type & PD_SAMPLE_STREAM_ID) {
		identity->has |= PD_HAS_STREAM_ID;
		identity->stream_id = pd_load(at, 8, big_endian);
		at += 8;
	}
	if (sample_type & PD_SAMPLE_CPU) {
		identity->has |= PD_HAS_CPU;
		identity->cpu = (uint32_t)pd_load(at, 4, big_endian);
		at += 8;
	}
	if (sample_type & PD_SAMPLE_IDENTIFIER) {
		identity->has |= PD_HAS_ID;
		identity->id = pd_load(at, 8, big_endian);
	}
}

size_t pd_read_trailer(struct pd_events *events, const struct pd_record *record,
		       struct pd_identity *identity)
{
	*identity = (struct pd_identity){ 0 };
	if (record->type >= PD_FIRST_TOOL_RECORD || record->type == PD_RECORD_SAMPLE)
		return record->bytes.size;
	size_t fields = size_before_trailer(record);
	struct pd_record whole = *record;
	whole.bytes.size = true_size(events, record, fields);
	bool stray;
	struct pd_event *event = pd_event_of(events, &whole, &stray);
	if (!event || !event->trailer_size || fields + event->trailer_size > whole.bytes.size)
		return record->bytes.size;
	size_t start = whole.bytes.size - event->trailer_size;
	if (pd_all_zero((struct pd_bytes){ record->bytes.data + start, event->trailer_size }))
		return start;
	read_fields(record->bytes.data + start, event->attr.sample_type, record->big_endian,
		    identity);
	if (!stray && (identity->id || !pd_event_for(events, 1, record->number)))
		identity->event = event;
	return start;
}
