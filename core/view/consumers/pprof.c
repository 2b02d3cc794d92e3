/*
 * profile.pprof. Protobuf messages that follow one another read as one, with their lists joined,
 * so each string, function, location and sample is packed as a Profile of its own.
 */
#include "model/clock.h"
#include "view/consumers/consumers.h"
#include "view/consumers/pprof.pb-c.h"
#include "view/consumers/pprof_tables.h"

enum {
	ROWS_PER_CHUNK = 4096,
	PAGE_SIZE = 4096,
};

struct pprof_writer {
	const struct pd_pprof_tables *tables;
	struct pd_out *out;
	struct pd_job *job;
};

static void write_profile(struct pd_out *out, const Pd__Pprof__Profile *part)
{
	size_t size = pd__pprof__profile__get_packed_size(part);
	char *at = pd_out_room(out, size);
	if (at)
		pd__pprof__profile__pack(part, (uint8_t *)at);
	out->size += size;
}

static int64_t clamp(uint64_t value)
{
	return (int64_t)PD_MIN(value, INT64_MAX);
}

static bool write_header(struct pd_chunk *chunk, const struct pd_pprof_tables *tables,
			 struct pd_group_totals totals)
{
	const struct pd_clock *clock = pd_clock_of(chunk->capture, chunk->job);
	if (!clock)
		return false;
	Pd__Pprof__ValueType samples = PD__PPROF__VALUE_TYPE__INIT;
	samples.type = tables->samples;
	samples.unit = tables->count;
	Pd__Pprof__ValueType weight = PD__PPROF__VALUE_TYPE__INIT;
	weight.type = tables->event;
	weight.unit = tables->unit;
	Pd__Pprof__Profile part = PD__PPROF__PROFILE__INIT;
	/* Viewers show the last type, unless they are asked for another. */
	part.sample_types = (Pd__Pprof__ValueType *[]){ &samples, &weight };
	part.n_sample_types = 2;
	part.period_type = &weight;
	if (totals.samples && chunk->query->source == &pd_sample_source)
		part.period = clamp(totals.weight / totals.samples);
	part.comments = (int64_t[]){ tables->filters };
	part.n_comments = tables->filters != 0;
	const struct pd_totals *whole = &chunk->capture->index.totals;
	struct pd_time_range times = { PD_MAX(whole->first_time, chunk->query->times.first),
				       PD_MIN(whole->last_time, chunk->query->times.last) };
	uint64_t wall;
	if (times.first <= times.last) {
		part.duration_nanos = clamp(times.last - times.first);
		part.time_nanos = pd_wall_time(clock, times.first, &wall) ? clamp(wall) : 0;
	}
	write_profile(chunk->out, &part);
	return true;
}

static bool write_string(const struct pprof_writer *writer, size_t number)
{
	struct pd_bytes string = writer->tables->strings.list.items[number];
	Pd__Pprof__Profile part = PD__PPROF__PROFILE__INIT;
	part.strings = &(ProtobufCBinaryData){ string.size, (uint8_t *)string.data };
	part.n_strings = 1;
	write_profile(writer->out, &part);
	return true;
}

/** The main program's mapping changes places with the first. */
static bool write_mapping(const struct pprof_writer *writer, size_t place)
{
	size_t main = writer->tables->main_mapping;
	size_t number = place == main ? 0 : place ?: main;
	const struct pd_pprof_mapping *row = &writer->tables->mappings.items[number];
	uint64_t first_offset = row->first_address - row->address_less_offset;
	Pd__Pprof__Mapping mapping = PD__PPROF__MAPPING__INIT;
	mapping.id = number + 1;
	mapping.start = row->first_address - PD_MIN(row->first_address % PAGE_SIZE, first_offset);
	mapping.limit = (row->last_address | (PAGE_SIZE - 1)) + 1 ?: UINT64_MAX;
	mapping.file_offset = mapping.start - row->address_less_offset;
	mapping.filename = row->name;
	mapping.build_id = row->build_id;
	/* Where all of these are false, pprof looks for the binary and names the code itself. */
	mapping.has_functions = row->has_symbols;
	mapping.has_filenames = row->has_lines;
	mapping.has_line_numbers = row->has_lines;
	mapping.has_inline_frames = row->has_lines;
	Pd__Pprof__Profile part = PD__PPROF__PROFILE__INIT;
	part.mappings = (Pd__Pprof__Mapping *[]){ &mapping };
	part.n_mappings = 1;
	write_profile(writer->out, &part);
	return true;
}

static bool write_function(const struct pprof_writer *writer, size_t number)
{
	uint64_t key = writer->tables->functions.entries.items[number].key;
	/* Given a system name too, pprof would cut off the parameters that tell overloads apart. */
	Pd__Pprof__Function function = PD__PPROF__FUNCTION__INIT;
	function.id = number + 1;
	function.name = (int64_t)(key >> 32);
	function.filename = (uint32_t)key;
	Pd__Pprof__Profile part = PD__PPROF__PROFILE__INIT;
	part.functions = (Pd__Pprof__Function *[]){ &function };
	part.n_functions = 1;
	write_profile(writer->out, &part);
	return true;
}

static bool write_location(const struct pprof_writer *writer, size_t number)
{
	const struct pd_pprof_location *row = &writer->tables->locations.items[number];
	size_t count = row->location->line_count;
	struct pd_error *err = &writer->job->error;
	Pd__Pprof__Line *lines PD_AUTO_FREE = pd_allocate(count, sizeof(*lines), err);
	Pd__Pprof__Line **list PD_AUTO_FREE = pd_allocate(count, sizeof(void *), err);
	if (!lines || !list)
		return false;
	for (size_t i = 0; i < count; i++) {
		pd__pprof__line__init(&lines[i]);
		lines[i].function_id = writer->tables->line_functions.items[row->first_line + i];
		lines[i].line = row->location->lines[i].line;
		list[i] = &lines[i];
	}
	Pd__Pprof__Location location = PD__PPROF__LOCATION__INIT;
	location.id = number + 1;
	location.mapping_id = row->mapping_id;
	location.address = row->location->elf_address;
	location.lines = list;
	location.n_lines = count;
	Pd__Pprof__Profile part = PD__PPROF__PROFILE__INIT;
	part.locations = (Pd__Pprof__Location *[]){ &location };
	part.n_locations = 1;
	write_profile(writer->out, &part);
	return true;
}

static Pd__Pprof__Label make_label(uint32_t key, uint64_t text, int32_t number)
{
	Pd__Pprof__Label label = PD__PPROF__LABEL__INIT;
	label.key = key;
	label.text = (int64_t)text;
	label.number = number;
	return label;
}

static void write_sample(const struct pprof_writer *writer, const struct pd_stack *stack,
			 uint32_t *ids)
{
	const struct pd_pprof_tables *tables = writer->tables;
	for (size_t i = 0; i < stack->depth; i++)
		ids[i] = tables->location_ids.items[stack->frames[stack->depth - 1 - i]];
	const uint64_t *comm_string = pd_map_find(&tables->comms, stack->comm);
	Pd__Pprof__Label comm = make_label(tables->comm, comm_string ? *comm_string : 0, 0);
	Pd__Pprof__Label pid = make_label(tables->pid, 0, (int32_t)(stack->label >> 32));
	Pd__Pprof__Label tid = make_label(tables->tid, 0, (int32_t)stack->label);
	Pd__Pprof__Sample sample = PD__PPROF__SAMPLE__INIT;
	sample.location_ids = ids;
	sample.n_location_ids = stack->depth;
	sample.values = (int64_t[]){ clamp(stack->samples), clamp(stack->weight) };
	sample.n_values = 2;
	sample.labels = (Pd__Pprof__Label *[]){ &comm, &pid, &tid };
	sample.n_labels = tid.number == -1 ? 1 : 3;
	Pd__Pprof__Profile part = PD__PPROF__PROFILE__INIT;
	part.samples = (Pd__Pprof__Sample *[]){ &sample };
	part.n_samples = 1;
	write_profile(writer->out, &part);
}

static bool write_samples(const struct pprof_writer *writer, struct pd_stack_cursor *cursor)
{
	struct pd_error *err = &writer->job->error;
	PD_VECTOR(uint32_t) ids PD_AUTO_FREE = { 0 };
	const struct pd_stack *stack;
	while ((stack = pd_next_stack(cursor, writer->job)) && pd_reserve(&ids, stack->depth, err))
		write_sample(writer, stack, ids.items);
	return !pd_failed(err);
}

static bool write_rows(const struct pprof_writer *writer,
		       bool (*write)(const struct pprof_writer *, size_t), size_t first,
		       size_t count)
{
	for (size_t i = first; i < PD_MIN(first + ROWS_PER_CHUNK, count); i++) {
		if (!write(writer, i))
			return false;
	}
	return true;
}

/** The header, then each table in slices, and then the profile's pages. */
bool pd_render_pprof(struct pd_chunk *chunk)
{
	const struct pd_profile *profile PD_AUTO_RELEASE =
		pd_profile_of(chunk->query, &pd_stacks_by_location, chunk->job);
	const struct pd_pprof_tables *tables PD_AUTO_RELEASE =
		profile ? pd_pprof_tables_of(chunk->query, chunk->argument, chunk->job) : NULL;
	if (!tables)
		return false;
	if (chunk->number == 0)
		return write_header(chunk, tables, pd_totals_of(profile, chunk->argument));
	const struct pprof_writer writer = { tables, chunk->out, chunk->job };
	const struct {
		bool (*write)(const struct pprof_writer *writer, size_t number);
		size_t count;
	} lists[] = {
		{ write_string, tables->strings.list.count },
		{ write_mapping, tables->mappings.count },
		{ write_function, tables->functions.entries.count },
		{ write_location, tables->locations.count },
	};
	size_t number = chunk->number - 1;
	for (size_t i = 0; i < PD_COUNT(lists); i++) {
		size_t chunks = (lists[i].count + ROWS_PER_CHUNK - 1) / ROWS_PER_CHUNK;
		if (number < chunks)
			return write_rows(&writer, lists[i].write, number * ROWS_PER_CHUNK,
					  lists[i].count);
		number -= chunks;
	}
	chunk->past_end = number >= pd_page_count(profile, chunk->argument);
	struct pd_stack_cursor cursor PD_AUTO_CURSOR =
		pd_stacks_of_page(profile, chunk->argument, number);
	return write_samples(&writer, &cursor);
}
