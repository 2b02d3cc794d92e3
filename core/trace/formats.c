#include "trace/formats.h"

#include <stdio.h>

#include "format/analysis.h"
#include "format/features/tracing_data.h"
#include "trace/eventheader.h"

#define PRINT_HEADING "print fmt:"

enum {
	MAX_FIELDS_IN_ALL = 1 << 17,
	MAX_STRINGS = 1 << 17,
	MAX_STRING_SIZE = 1024,
};

struct formats_builder {
	struct pd_tracepoints *table;
	struct pd_field_parser parser;
	struct pd_print_context printing;
	size_t field_count;
	struct pd_error *err;
};

/** The decimal number at the start of the text. */
static bool read_number(struct pd_bytes text, uint64_t *number)
{
	size_t used = 0;
	*number = 0;
	while (used < PD_MIN(text.size, 19) && text.data[used] >= '0' && text.data[used] <= '9')
		*number = 10 * *number + (text.data[used++] - '0');
	return used;
}

static bool read_id(const struct pd_tracing_format *source, uint64_t *id)
{
	return read_number(pd_tracing_format_value(source, "ID: "), id);
}

/** The kernel's long is as wide as a page's commit field. A 32-bit perf states its own. */
static uint32_t kernel_long_size(const struct pd_tracing_data *data)
{
	struct pd_tracing_format page = { .text = data->header_page };
	struct pd_bytes commit = pd_tracing_format_value(&page, "\tfield: local_t commit;");
	const char *key = "size:";
	const uint8_t *at = commit.size ? memmem(commit.data, commit.size, key, strlen(key)) : NULL;
	uint64_t size = data->long_size;
	if (at) {
		at += strlen(key);
		read_number((struct pd_bytes){ at, commit.size - (size_t)(at - commit.data) },
			    &size);
	}
	return size == 4 ? 4 : 8;
}

const struct pd_trace_field *pd_find_field(const struct pd_trace_format *format, const char *name)
{
	pd_each(field, &format->fields) {
		if (strcmp(field->name, name) == 0)
			return field;
	}
	return NULL;
}

/** Joins text in the arena, with slack behind it. */
static struct pd_bytes join(struct formats_builder *b, const char *start, const char *name,
			    const char *end)
{
	size_t size = strlen(start) + strlen(name) + strlen(end);
	char *text = pd_arena_allocate(&b->table->arena, size + PD_OUT_SLACK, b->err);
	if (text)
		stpcpy(stpcpy(stpcpy(text, start), name), end);
	return (struct pd_bytes){ (const uint8_t *)text, size };
}

static bool add_field(struct formats_builder *b, struct pd_trace_format *format,
		      struct pd_trace_field field)
{
	if (pd_find_field(format, field.name)) {
		char mark[32];
		snprintf(mark, sizeof(mark), "#%zu", format->fields.count + 1);
		field.name = (const char *)join(b, "", field.name, mark).data;
		if (!field.name)
			return false;
	}
	field.common = format->common_count == format->fields.count &&
		       pd_starts_with(pd_bytes_of(field.name), "common_");
	format->common_count += field.common;
	field.keys[PD_KEY_LOGFMT] = join(b, " trace.", field.name, "=");
	field.keys[PD_KEY_JSON] = join(b, ",\"", field.name, "\":");
	field.keys[PD_KEY_BARE] = join(b, " ", field.name, "=");
	format->keys_size += field.keys[PD_KEY_LOGFMT].size;
	if (field.size)
		format->fixed_size = PD_MAX(format->fixed_size, field.offset + field.size);
	b->field_count++;
	return !pd_failed(b->err) && pd_push(&format->fields, field, b->err);
}

/** A field of size 0 is the rest of the payload only if no other field lies there. */
static void settle_tails(struct pd_trace_format *format)
{
	pd_each(field, &format->fields) {
		if (field->array == PD_TRACE_TAIL && field->offset < format->fixed_size)
			field->array = PD_TRACE_FIXED;
	}
}

static bool is_heading(struct pd_bytes line)
{
	return line.size == 0 || pd_starts_with(line, "name: ") || pd_starts_with(line, "ID: ") ||
	       pd_starts_with(line, "format:");
}

/** Returns the rest of the format. */
static struct pd_bytes read_fields(struct formats_builder *b, struct pd_trace_format *format)
{
	struct pd_bytes text = pd_until_nul(format->text);
	size_t field_lines = 0;
	while (text.size && !pd_starts_with(text, PRINT_HEADING) && !pd_failed(b->err)) {
		uint64_t offset = format->offset + (uint64_t)(text.data - format->text.data);
		struct pd_bytes line = pd_tracing_next_line(&text);
		struct pd_trace_field field;
		if (is_heading(line))
			continue;
		if (field_lines++ == PD_MAX_TRACE_FIELDS || b->field_count == MAX_FIELDS_IN_ALL) {
			pd_fail(&format->problem, PD_UNSUPPORTED, offset,
				"only %d fields of a format are decoded, and %d of a capture",
				PD_MAX_TRACE_FIELDS, MAX_FIELDS_IN_ALL);
			break;
		}
		if (pd_parse_field(&b->parser, line, &field, b->err))
			add_field(b, format, field);
		else
			pd_fail(&format->problem, PD_MALFORMED, offset,
				"this line of its format is not a field that can be decoded; "
				"its samples also show raw=");
	}
	if (format->fields.count == 0)
		pd_fail(&format->problem, PD_MALFORMED, format->offset,
			"its format has no fields; its samples show raw=");
	settle_tails(format);
	return text;
}

static bool starts_with_eventheader(const struct pd_trace_format *format)
{
	return format->common_count < format->fields.count &&
	       strcmp(format->fields.items[format->common_count].name, "eventheader_flags") == 0;
}

/** Of formats with one ID, the first counts. */
static bool add_format(struct formats_builder *b, struct pd_tracing_format source, bool big_endian)
{
	struct pd_tracepoints *table = b->table;
	uint64_t id;
	if (!read_id(&source, &id) || pd_map_find(&table->by_id, id) ||
	    table->formats.count == PD_MAX_EVENTS)
		return true;
	source.text.data = (const uint8_t *)pd_arena_copy(&table->arena, source.text, b->err);
	struct pd_trace_format added = { source.text, source.offset, big_endian };
	uint64_t *index = pd_map_add(&table->by_id, id, b->err);
	if (!source.text.data || !index || !pd_push(&table->formats, added, b->err))
		return false;
	*index = table->formats.count - 1;
	struct pd_trace_format *format = &table->formats.items[*index];
	struct pd_bytes rest = read_fields(b, format);
	if (pd_failed(b->err))
		return false;
	format->name = pd_tracing_format_value(&source, "name: ");
	format->is_eventheader = starts_with_eventheader(format) &&
				 pd_read_provider(format->name, &format->provider);
	if (format->is_eventheader || pd_failed(&format->problem) || rest.size == 0)
		return true;
	size_t heading = strlen(PRINT_HEADING);
	rest = (struct pd_bytes){ rest.data + heading, rest.size - heading };
	return pd_compile_print(&b->printing, format, rest, b->err);
}

/** Each line is `0xADDRESS : "TEXT"`, with C's escapes. */
static void add_strings(struct pd_tracepoints *table, struct pd_bytes list, struct pd_error *err)
{
	for (size_t i = 0; i < MAX_STRINGS && list.size && !pd_failed(err); i++) {
		struct pd_bytes line = pd_tracing_next_line(&list);
		if (line.size > MAX_STRING_SIZE || !pd_ends_with(line, "\""))
			continue;
		line.size--;
		char *rest = pd_arena_copy(&table->arena, line, err);
		uint64_t address = rest ? strtoull(rest, &rest, 16) : 0;
		const char *between = " : \"";
		if (!address || !pd_starts_with(pd_bytes_of(rest), between))
			continue;
		struct pd_bytes *text = pd_map_add(&table->strings, address, err);
		if (text)
			*text = pd_bytes_of(rest + strlen(between));
	}
}

static void add_formats(struct pd_tracepoints *table, const struct pd_tracing_data *data,
			struct pd_job *job)
{
	struct formats_builder b = { .table = table, .err = &job->error };
	table->long_size = kernel_long_size(data);
	b.printing = (struct pd_print_context){ table->long_size, .arena = &table->arena };
	add_strings(table, data->printk, b.err);
	if (!pd_field_parser_init(&b.parser, table->long_size, &table->arena, b.err))
		return;
	pd_each(source, &data->formats) {
		if (!pd_keep_going(job) || !add_format(&b, *source, data->big_endian))
			break;
	}
	pd_field_parser_deinit(&b.parser);
}

/** Damage is the feature's to report; the formats before it are good. */
static bool load(const struct pd_capture *capture, const struct pd_feature *feature,
		 pd_buffer *buffer, struct pd_tracing_data *data, struct pd_error *err)
{
	struct pd_error local = { 0 };
	struct pd_cursor cur = pd_feature_load(capture, feature, buffer, &local);
	pd_read_tracing_data(&cur, data);
	return pd_pass_on_failure(err, &local);
}

static void destroy_table(void *result)
{
	struct pd_tracepoints *table = result;
	pd_each(format, &table->formats)
		free(format->fields.items);
	free(table->formats.items);
	pd_map_deinit(&table->by_id);
	pd_map_deinit(&table->strings);
	pd_arena_deinit(&table->arena);
	free(table);
}

static void *build_table(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	const struct pd_feature *feature;
	if (!pd_feature_find(capture, PD_FEATURE_TRACING_DATA, &feature, job))
		return NULL;
	struct pd_tracepoints *table = pd_allocate(1, sizeof(*table), &job->error);
	if (!table || !feature)
		return table;
	table->capture = capture;
	pd_buffer buffer = { 0 };
	struct pd_tracing_data data;
	if (load(capture, feature, &buffer, &data, &job->error))
		add_formats(table, &data, job);
	pd_tracing_data_deinit(&data);
	free(buffer.items);
	if (!pd_failed(&job->error))
		return table;
	destroy_table(table);
	return NULL;
}

const struct pd_tracepoints *pd_tracepoints_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build_table, destroy_table };
	return pd_analyse(capture, &analysis, 0, job);
}

static bool lacks_name(const struct pd_event *event)
{
	return event->attr.type == PD_TYPE_TRACEPOINT && event->name_is_guessed;
}

/** Maps each ID to the number of its first format, counted from 1. */
static bool index_formats(const struct pd_tracing_data *data, struct pd_map *by_id,
			  struct pd_error *err)
{
	for (size_t i = 0; i < data->formats.count; i++) {
		uint64_t id;
		if (!read_id(&data->formats.items[i], &id))
			continue;
		uint64_t *number = pd_map_add(by_id, id, err);
		if (!number)
			return false;
		*number = *number ?: i + 1;
	}
	return true;
}

static void name_event(struct pd_event *event, struct pd_tracing_format source,
		       struct pd_error *err)
{
	uint8_t joined[PD_MAX_EVENT_NAME];
	/* The name is the first line, and many events may share one long format. */
	source.text.size = PD_MIN(source.text.size, sizeof(joined));
	struct pd_bytes name = pd_until_nul(pd_tracing_format_value(&source, "name: "));
	size_t size = source.system.size + 1 + name.size;
	if (name.size == 0 || size > sizeof(joined))
		return;
	memcpy(joined, source.system.data, source.system.size);
	joined[source.system.size] = ':';
	memcpy(joined + source.system.size + 1, name.data, name.size);
	pd_event_set_name(event, (struct pd_bytes){ joined, size }, err);
}

bool pd_name_tracepoints(struct pd_capture *capture, struct pd_error *err)
{
	struct pd_events *events = &capture->events;
	const struct pd_feature *feature = pd_feature_at_open(capture, PD_FEATURE_TRACING_DATA);
	size_t first = 0;
	while (first < events->count && !lacks_name(events->list[first]))
		first++;
	if (!feature || first == events->count)
		return true;
	pd_buffer buffer = { 0 };
	struct pd_tracing_data data;
	struct pd_map by_id = { 0 };
	if (load(capture, feature, &buffer, &data, err))
		index_formats(&data, &by_id, err);
	for (size_t i = first; i < events->count && !pd_failed(err); i++) {
		struct pd_event *event = events->list[i];
		const uint64_t *number = pd_map_find(&by_id, event->attr.config);
		if (number && lacks_name(event))
			name_event(event, data.formats.items[*number - 1], err);
	}
	pd_map_deinit(&by_id);
	pd_tracing_data_deinit(&data);
	free(buffer.items);
	return !pd_failed(err);
}
