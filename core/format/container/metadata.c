#include "format/container/metadata.h"

#include <stdio.h>

#include "format/features/kinds.h"

enum {
	MAX_EVENTS_NAMED_BY_CONFIG = 1024,
	MAX_HIDDEN_COPIES_NAMED = 3, /* Of one feature; more would crowd out other problems. */
	MAX_FEATURE_COPIES_SIZE = PD_MAX_RECORD_SIZE
};

/** To be called when attrs or IDs are added. */
static void note_revision(struct pd_capture *capture)
{
	if (capture->events.opened)
		return;
	pd_each(tally, &capture->index.totals.types)
		capture->events.revised |= tally->type < PD_FIRST_TOOL_RECORD;
}

static void add_ids(struct pd_capture *capture, struct pd_event *event, struct pd_words ids,
		    struct pd_error *err)
{
	note_revision(capture);
	for (size_t i = 0; i < ids.count && !pd_failed(err); i++)
		pd_events_add_id(&capture->events, event, pd_word(ids, i), event->since, err);
}

static void apply_attr(struct pd_capture *capture, const struct pd_record *record,
		       struct pd_cursor *body)
{
	struct pd_bytes attr = pd_read_attr_bytes(body);
	if (!pd_cursor_ok(body))
		return;
	struct pd_event *event =
		pd_events_add(&capture->events, attr, body->big_endian, record->number, body->err);
	if (!event) {
		pd_absorb(&capture->problems, "attr", record->part, body->err);
		return;
	}
	event->offset = record->offset + PD_RECORD_HEADER_SIZE;
	add_ids(capture, event, pd_read_words(body, body->left / 8, "IDs"), body->err);
}

/** The oldest way to name an event: by its config alone. Each name takes a search. */
static void apply_event_type(struct pd_events *events, struct pd_cursor *body)
{
	uint64_t config = pd_read_u64(body, "event_id");
	struct pd_bytes name = pd_read_padded(body, PD_MIN(body->left, 64), "name");
	size_t count = PD_MIN(events->count, MAX_EVENTS_NAMED_BY_CONFIG);
	for (size_t i = 0; i < count && pd_cursor_ok(body); i++) {
		struct pd_event *event = events->list[i];
		if (event->name_is_guessed && event->attr.config == config) {
			pd_event_set_name(event, name, body->err);
			return;
		}
	}
}

static void apply_event_update(struct pd_events *events, struct pd_cursor *body)
{
	uint64_t kind = pd_read_u64(body, "type");
	struct pd_event *event = pd_event_by_id(events, pd_read_u64(body, "id"), UINT64_MAX);
	struct pd_bytes text = pd_until_nul((struct pd_bytes){ body->next, body->left });
	if (!event || event->settled || !pd_cursor_ok(body))
		return;
	if (kind == PD_UPDATE_NAME) {
		pd_event_set_name(event, text, body->err);
	} else if (kind == PD_UPDATE_UNIT) {
		pd_event_set_unit(event, text, body->err);
	} else if (kind == PD_UPDATE_SCALE) {
		uint64_t bits = pd_read_u64(body, "scale");
		memcpy(&event->scale, &bits, sizeof(bits));
	}
}

static void apply_event_ids(struct pd_events *events, const struct pd_record *record,
			    struct pd_cursor *body)
{
	size_t count = pd_check_count(body, pd_read_u64(body, "count"), 16, "event_id");
	for (size_t i = 0; i < count && pd_cursor_ok(body); i++) {
		uint64_t index = pd_read_u64(body, "attr_id");
		uint64_t id = pd_read_u64(body, "event_id");
		if (index < events->count)
			pd_events_add_id(events, events->list[index], id, record->number,
					 body->err);
	}
}

/** The tree has room for one copy of a feature. */
static void report_hidden_copy(struct pd_capture *capture, const struct pd_record *record,
			       const struct pd_feature *hidden, const struct pd_feature *shown,
			       struct pd_error *err)
{
	uint8_t *named = &capture->hidden_copies_named[hidden->number];
	if (*named == MAX_HIDDEN_COPIES_NAMED)
		return;
	bool is_last = ++*named == MAX_HIDDEN_COPIES_NAMED;
	char room[PD_TYPE_NAME_SIZE];
	pd_fail(err, PD_UNSUPPORTED, hidden->offset,
		"%s comes more than once; this copy gives way to the one at %#" PRIx64 "%s",
		pd_feature_name(hidden->number, room), shown->offset,
		is_last ? ", and any later ones are not listed" : "");
	pd_absorb(&capture->problems, "feature", record->part, err);
}

/** Where a feature that arrives now goes; NULL, with a problem noted, if it is settled. */
static struct pd_feature *vacancy(struct pd_capture *capture, const struct pd_record *record,
				  const struct pd_feature *feature, struct pd_error *err)
{
	struct pd_feature *early = &capture->features[feature->number];
	bool replaceable = capture->header.form == PD_FORM_PIPE && !capture->events.opened;
	if (early->present && !replaceable) {
		report_hidden_copy(capture, record, feature, early, err);
		return NULL;
	}
	return capture->events.opened ? &capture->late_features[feature->number] : early;
}

/** False, with a problem noted, once the features that are kept in memory are too large. */
static bool may_copy(struct pd_capture *capture, const struct pd_record *record, uint64_t size,
		     struct pd_error *err)
{
	if (capture->feature_copies_size + size <= MAX_FEATURE_COPIES_SIZE) {
		capture->feature_copies_size += size;
		return true;
	}
	pd_fail(err, PD_UNSUPPORTED, record->offset,
		"features inside compressed or split records pass the limit of %d MB; this one is "
		"left out",
		MAX_FEATURE_COPIES_SIZE >> 20);
	pd_absorb(&capture->problems, "feature", record->part, err);
	return false;
}

static void add_feature(struct pd_capture *capture, uint64_t number, const struct pd_record *record,
			struct pd_cursor *body, uint64_t size)
{
	if (!pd_cursor_ok(body) || number >= PD_FEATURE_COUNT)
		return;
	struct pd_feature feature = {
		.present = true,
		.number = (uint32_t)number,
		.source = capture->parts.items[record->part].source,
		.extent = { body->offset, size },
		.offset = record->packed ? record->offset : body->offset,
	};
	struct pd_feature *place = vacancy(capture, record, &feature, body->err);
	if (!place)
		return;
	if (record->packed) {
		if (!may_copy(capture, record, size, body->err))
			return;
		struct pd_bytes bytes = pd_read_bytes(body, size, "the feature");
		const char *copy = pd_arena_copy(&capture->feature_copies, bytes, body->err);
		feature.source = (struct pd_source){ -1, (const uint8_t *)copy, size };
		feature.extent.offset = 0;
	}
	if (!pd_cursor_ok(body))
		return;
	if (place->present)
		report_hidden_copy(capture, record, place, &feature, body->err);
	*place = feature;
}

uint64_t pd_read_feature_number(const struct pd_record *record, struct pd_cursor *body)
{
	return record->legacy_feature ?: pd_read_u64(body, "feat_id");
}

static void apply_feature(struct pd_capture *capture, const struct pd_record *record,
			  struct pd_cursor *body)
{
	uint64_t number = pd_read_feature_number(record, body);
	/* An empty record ends the features. Its number is one past the writer's last. */
	if (body->left || record->legacy_feature)
		add_feature(capture, number, record, body, body->left);
}

static void apply_tracing_data(struct pd_capture *capture, const struct pd_record *record,
			       struct pd_cursor *body)
{
	uint64_t size = pd_read_u32(body, "size");
	if (record->payload_size)
		pd_read_rest(body);
	else if (size == 0 || size > body->left)
		return;
	add_feature(capture, PD_FEATURE_TRACING_DATA, record, body, size);
}

bool pd_apply_metadata_record(struct pd_capture *capture, const struct pd_record *record,
			      struct pd_error *err)
{
	if (capture->indexing_again)
		return true;
	struct pd_error local;
	local.cause = PD_OK;
	struct pd_cursor body = pd_record_body(record, &local);
	switch (record->type) {
	case PD_RECORD_HEADER_ATTR:
		if (capture->header.form == PD_FORM_PIPE)
			apply_attr(capture, record, &body);
		break;
	case PD_RECORD_HEADER_EVENT_TYPE:
		if (!capture->events.opened)
			apply_event_type(&capture->events, &body);
		break;
	case PD_RECORD_EVENT_UPDATE:
		apply_event_update(&capture->events, &body);
		break;
	case PD_RECORD_EVENT_ID:
		note_revision(capture);
		apply_event_ids(&capture->events, record, &body);
		break;
	case PD_RECORD_HEADER_FEATURE:
		if (capture->header.form == PD_FORM_PIPE)
			apply_feature(capture, record, &body);
		break;
	case PD_RECORD_HEADER_TRACING_DATA:
	case PD_RECORD_TRACING_DATA:
		apply_tracing_data(capture, record, &body);
		break;
	default:
		break;
	}
	return pd_pass_on_failure(err, &local);
}

static void apply_event_desc(struct pd_capture *capture, struct pd_cursor *cur)
{
	struct pd_events *events = &capture->events;
	uint32_t count = pd_read_u32(cur, "nr");
	uint32_t attr_size = pd_read_u32(cur, "attr_size");
	for (size_t i = 0; i < count; i++) {
		pd_read_bytes(cur, attr_size, "attr");
		uint32_t id_count = pd_read_u32(cur, "nr_ids");
		struct pd_bytes name = pd_read_string(cur, "name");
		struct pd_words ids = pd_read_words(cur, id_count, "ids");
		if (!pd_cursor_ok(cur))
			return;
		struct pd_event *event =
			ids.count ? pd_event_by_id(events, pd_word(ids, 0), 0) : NULL;
		if (!event && i < events->count)
			event = events->list[i];
		if (event && event->ids.count == 0 && ids.count)
			add_ids(capture, event, ids, cur->err);
		if (event && event->name_is_guessed)
			pd_event_set_name(event, name, cur->err);
	}
}

/** What comes before the last comma; `tail` gets the rest, from that comma on. */
static struct pd_bytes cut_last_field(struct pd_bytes line, struct pd_bytes *tail)
{
	const uint8_t *comma = line.size ? memrchr(line.data, ',', line.size) : NULL;
	size_t size = comma ? (size_t)(comma - line.data) : 0;
	*tail = (struct pd_bytes){ line.data + size, line.size - size };
	return (struct pd_bytes){ line.data, size };
}

/**
 * simpleperf's event_type_info has a line NAME,TYPE,CONFIG for each event. The config is that of
 * the kind of event, and an attr's own can differ, as for ETM.
 */
static void apply_meta_info(struct pd_capture *capture, struct pd_cursor *cur)
{
	struct pd_bytes lines = pd_meta_info_find(*cur, "event_type_info");
	for (size_t i = 0; i < capture->events.count && lines.size; i++) {
		struct pd_event *event = capture->events.list[i];
		const uint8_t *end = memchr(lines.data, '\n', lines.size);
		struct pd_bytes line = { lines.data,
					 end ? (size_t)(end - lines.data) : lines.size };
		struct pd_bytes field;
		struct pd_bytes name = cut_last_field(cut_last_field(line, &field), &field);
		char type[16];
		snprintf(type, sizeof(type), ",%" PRIu32, event->attr.type);
		if (event->name_is_guessed && pd_bytes_equal(field, pd_bytes_of(type)))
			pd_event_set_name(event, name, cur->err);
		lines = end ? (struct pd_bytes){ end + 1, lines.size - line.size - 1 }
			    : (struct pd_bytes){ 0 };
	}
}

/** If one event of a group asks for branch counters, all of the group's branch stacks have them. */
static void apply_group_desc(struct pd_capture *capture, struct pd_cursor *cur)
{
	struct pd_event **events = capture->events.list;
	uint32_t groups = pd_read_u32(cur, "nr");
	for (size_t group = 0, done = 0; group < groups; group++) {
		pd_read_string(cur, "name");
		size_t leader = pd_read_u32(cur, "leader_idx");
		uint64_t end = (uint64_t)leader + pd_read_u32(cur, "nr_members");
		if (!pd_cursor_ok(cur) || leader < done || end > capture->events.count)
			return;
		bool counters = false;
		for (size_t i = leader; i < end; i++)
			counters |= events[i]->branch_counters;
		for (done = leader; done < end; done++)
			events[done]->branch_counters = counters;
	}
}

static void apply_arch(struct pd_capture *capture, struct pd_cursor *cur)
{
	struct pd_bytes arch = pd_read_string(cur, "arch");
	if (arch.size)
		memcpy(capture->arch, arch.data, PD_MIN(arch.size, sizeof(capture->arch) - 1));
}

static void apply_event_types(struct pd_capture *capture, struct pd_cursor *cur)
{
	for (size_t i = 0; i < capture->events.count && cur->left && pd_cursor_ok(cur); i++)
		apply_event_type(&capture->events, cur);
}

static bool apply(struct pd_capture *capture, const struct pd_feature *feature,
		  void (*take_in)(struct pd_capture *capture, struct pd_cursor *cur),
		  struct pd_error *err)
{
	struct pd_error local = { 0 };
	pd_buffer buffer = { 0 };
	struct pd_cursor cur = pd_feature_load(capture, feature, &buffer, &local);
	if (cur.left)
		take_in(capture, &cur);
	free(buffer.items);
	return pd_pass_on_failure(err, &local);
}

bool pd_apply_metadata_features(struct pd_capture *capture, struct pd_error *err)
{
	/* The header's event_types section reads like a feature, though it has no number. */
	struct pd_feature event_types = { .source = capture->parts.items[0].source,
					  .extent = capture->header.event_types };
	bool has_event_types = pd_source_holds(&event_types.source, event_types.extent);
	return apply(capture, pd_feature_at_open(capture, PD_FEATURE_ARCH), apply_arch, err) &&
	       apply(capture, pd_feature_at_open(capture, PD_FEATURE_EVENT_DESC), apply_event_desc,
		     err) &&
	       apply(capture, pd_feature_at_open(capture, PD_FEATURE_META_INFO), apply_meta_info,
		     err) &&
	       apply(capture, pd_feature_at_open(capture, PD_FEATURE_GROUP_DESC), apply_group_desc,
		     err) &&
	       apply(capture, has_event_types ? &event_types : NULL, apply_event_types, err);
}
