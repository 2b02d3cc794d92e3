#include "format/records/event.h"

#include "base/escape.h"
#include "format/records/event_name.h"
#include "format/records/trailer.h"

enum {
	PRECISE_IP_BIT = 15,
	INDEX_BITS = 16
};

uint64_t pd_attr_field(struct pd_bytes attr, size_t at, size_t size, bool big_endian)
{
	return at + size <= attr.size ? pd_load(attr.data + at, size, big_endian) : 0;
}

struct pd_attr pd_attr_decode(struct pd_bytes space, bool big_endian)
{
	uint64_t size = pd_attr_field(space, 4, 4, big_endian);
	struct pd_bytes bytes = { space.data,
				  PD_MIN(PD_MAX(size, PD_FIRST_ATTR_SIZE), space.size) };
	uint64_t flags = pd_attr_field(bytes, 40, 8, big_endian);
	struct pd_attr attr = {
		.bytes = bytes,
		.type = (uint32_t)pd_attr_field(bytes, 0, 4, big_endian),
		.config = pd_attr_field(bytes, 8, 8, big_endian),
		.sample_period = pd_attr_field(bytes, 16, 8, big_endian),
		.sample_type = pd_attr_field(bytes, 24, 8, big_endian),
		.read_format = pd_attr_field(bytes, 32, 8, big_endian),
		.precise_ip = (unsigned)pd_bit_field(flags, PRECISE_IP_BIT, 2, big_endian),
		.branch_sample_type = pd_attr_field(bytes, 72, 8, big_endian),
		.sample_regs_user = pd_attr_field(bytes, 80, 8, big_endian),
		.clockid = (int32_t)pd_attr_field(bytes, 92, 4, big_endian),
		.sample_regs_intr = pd_attr_field(bytes, 96, 8, big_endian),
		.sample_max_stack = (uint16_t)pd_attr_field(bytes, 108, 2, big_endian),
	};
	for (unsigned bit = 0; bit < 64; bit++)
		attr.flags |= pd_bit_field(flags, bit, 1, big_endian) << bit;
	attr.flags &= ~(UINT64_C(3) << PRECISE_IP_BIT);
	return attr;
}

struct pd_bytes pd_read_attr_bytes(struct pd_cursor *cur)
{
	struct pd_bytes space = { cur->next, cur->left };
	uint64_t size = pd_attr_field(space, 4, 4, cur->big_endian);
	return pd_read_bytes(cur, PD_MAX(size, PD_FIRST_ATTR_SIZE), "attr");
}

bool pd_events_init(struct pd_events *events, struct pd_error *err)
{
	pthread_mutex_init(&events->late_mutex, NULL);
	/* The list never moves, so that it can be read while the index adds to it. */
	events->list = pd_allocate(PD_MAX_EVENTS, sizeof(struct pd_event *), err);
	return events->list;
}

void pd_events_deinit(struct pd_events *events)
{
	for (size_t i = 0; i < events->count; i++) {
		free(events->list[i]->ids.items);
		free((void *)events->list[i]->name.data);
		free((void *)events->list[i]->unit.data);
	}
	free(events->list);
	pd_map_deinit(&events->by_id);
	pd_map_deinit(&events->late_by_id);
	pd_arena_deinit(&events->arena);
}

static size_t size_of_fields(uint64_t sample_type, uint64_t fields)
{
	return 8 * (size_t)__builtin_popcountll(sample_type & fields);
}

static void locate_ids(struct pd_events *events, uint64_t sample_type)
{
	uint64_t before = PD_SAMPLE_IP | PD_SAMPLE_TID | PD_SAMPLE_TIME | PD_SAMPLE_ADDR;
	uint64_t after = PD_SAMPLE_STREAM_ID | PD_SAMPLE_CPU;
	if (sample_type & PD_SAMPLE_IDENTIFIER) {
		events->id_at = PD_RECORD_HEADER_SIZE;
		events->id_from_end = 8;
	} else if (sample_type & PD_SAMPLE_ID) {
		events->id_at = PD_RECORD_HEADER_SIZE + size_of_fields(sample_type, before);
		events->id_from_end = 8 + size_of_fields(sample_type, after);
	}
}

const struct pd_head_row pd_head_rows[] = {
	[PD_HEAD_IDENTIFIER] = { PD_SAMPLE_IDENTIFIER, "identifier" },
	[PD_HEAD_IP] = { PD_SAMPLE_IP, "ip" },
	[PD_HEAD_TID] = { PD_SAMPLE_TID, "tid" },
	[PD_HEAD_TIME] = { PD_SAMPLE_TIME, "time" },
	[PD_HEAD_ADDR] = { PD_SAMPLE_ADDR, "addr" },
	[PD_HEAD_ID] = { PD_SAMPLE_ID, "id" },
	[PD_HEAD_STREAM_ID] = { PD_SAMPLE_STREAM_ID, "stream_id" },
	[PD_HEAD_CPU] = { PD_SAMPLE_CPU, "cpu" },
	[PD_HEAD_PERIOD] = { PD_SAMPLE_PERIOD, "period" },
};

static void lay_out(struct pd_event *event)
{
	uint64_t type = event->attr.sample_type;
	uint64_t trailer = PD_SAMPLE_TID | PD_SAMPLE_TIME | PD_SAMPLE_ID | PD_SAMPLE_STREAM_ID |
			   PD_SAMPLE_CPU | PD_SAMPLE_IDENTIFIER;
	event->head_end = PD_RECORD_HEADER_SIZE;
	for (size_t field = 0; field < PD_HEAD_FIELDS; field++) {
		if (type & pd_head_rows[field].bit) {
			event->head_at[field] = (uint8_t)event->head_end;
			event->head_end += 8;
		}
	}
	event->id_at = event->head_at[PD_HEAD_ID] ?: event->head_at[PD_HEAD_IDENTIFIER];
	event->identity_fields = pd_identity_fields(type);
	if (event->attr.flags & PD_ATTR_SAMPLE_ID_ALL)
		event->trailer_size = size_of_fields(type, trailer);
	event->branch_counters = event->attr.branch_sample_type & PD_BRANCH_COUNTERS;
}

struct pd_event *pd_events_add(struct pd_events *events, struct pd_bytes attr, bool big_endian,
			       uint64_t since, struct pd_error *err)
{
	if (events->count == PD_MAX_EVENTS) {
		pd_fail(err, PD_UNSUPPORTED, PD_NO_OFFSET, "more events than the limit of %d",
			PD_MAX_EVENTS);
		return NULL;
	}
	if (events->attr_bytes + attr.size > PD_MAX_ATTR_BYTES) {
		pd_fail(err, PD_UNSUPPORTED, PD_NO_OFFSET,
			"the attrs go on past the limit of %d MB", PD_MAX_ATTR_BYTES >> 20);
		return NULL;
	}
	events->attr_bytes += attr.size;
	struct pd_event *event = pd_arena_allocate(&events->arena, sizeof(*event), err);
	attr.data = (const uint8_t *)pd_arena_copy(&events->arena, attr, err);
	if (!event || !attr.data)
		return NULL;
	event->index = events->count;
	event->attr = pd_attr_decode(attr, big_endian);
	event->since = since;
	lay_out(event);
	char name[PD_GUESSED_NAME_SIZE];
	pd_guess_event_name(&event->attr, name);
	if (!pd_event_set_name(event, pd_bytes_of(name), err))
		return NULL;
	event->name_is_guessed = true;
	if (event->index == 0)
		locate_ids(events, event->attr.sample_type);
	events->list[event->index] = event;
	events->count++;
	return event;
}

bool pd_events_add_id(struct pd_events *events, struct pd_event *event, uint64_t id, uint64_t since,
		      struct pd_error *err)
{
	if (pd_event_by_id(events, id, UINT64_MAX))
		return true;
	if (!event->settled && !pd_push(&event->ids, id, err))
		return false;
	pthread_mutex_lock(&events->late_mutex);
	uint64_t *value =
		pd_map_add(events->opened ? &events->late_by_id : &events->by_id, id, err);
	if (value)
		*value = events->opened ? since << INDEX_BITS | event->index : event->index;
	if (value && !events->opened)
		events->by_low_bits[id % PD_CACHED_IDS] = (struct pd_cached_id){ id, event };
	pthread_mutex_unlock(&events->late_mutex);
	return value;
}

struct pd_event *pd_event_by_id(struct pd_events *events, uint64_t id, uint64_t record_number)
{
	const uint64_t *value = pd_map_find(&events->by_id, id);
	if (value)
		return events->list[*value];
	struct pd_event *event = NULL;
	pthread_mutex_lock(&events->late_mutex);
	value = pd_map_find(&events->late_by_id, id);
	if (value && *value >> INDEX_BITS <= record_number)
		event = events->list[*value & (PD_MAX_EVENTS - 1)];
	pthread_mutex_unlock(&events->late_mutex);
	return event;
}

/** Frees the old text, since records may replace it any number of times. */
static bool replace_text(struct pd_bytes *place, struct pd_bytes text, struct pd_error *err)
{
	size_t size = PD_MIN(text.size, PD_MAX_EVENT_NAME);
	uint8_t *copy = pd_allocate(size + 1, 1, err);
	if (!copy)
		return false;
	memcpy(copy, text.data, size);
	free((void *)place->data);
	*place = (struct pd_bytes){ copy, size };
	return true;
}

bool pd_event_set_unit(struct pd_event *event, struct pd_bytes unit, struct pd_error *err)
{
	if (event->settled || unit.size == 0)
		return true;
	event->unit_is_cut = unit.size > PD_MAX_EVENT_NAME;
	return replace_text(&event->unit, unit, err);
}

bool pd_event_set_name(struct pd_event *event, struct pd_bytes name, struct pd_error *err)
{
	if (event->settled || name.size == 0)
		return true;
	if (!replace_text(&event->name, name, err))
		return false;
	event->name_is_cut = name.size > PD_MAX_EVENT_NAME;
	event->name_is_plain = pd_is_plain_word(event->name);
	event->name_is_guessed = false;
	return true;
}

void pd_events_settle(struct pd_events *events)
{
	events->opened = true;
	events->count_at_open = events->count;
	for (size_t i = 0; i < events->count_at_open; i++)
		events->list[i]->settled = true;
}
