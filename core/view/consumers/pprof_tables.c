#include "view/consumers/pprof_tables.h"

#include "base/escape.h"
#include "format/records/event_unit.h"
#include "view/filter_phrase.h"

struct tables_builder {
	struct pd_pprof_tables *tables;
	const struct pd_catalog *catalog;
	struct pd_out text;
	struct pd_map strings_by_address; /* Names and paths recur, and stay where they are. */
	struct pd_error *err;
};

/* The functions that add something return its number. Check the error once, after them. */

static uint32_t add_text(struct tables_builder *builder)
{
	struct pd_out *text = &builder->text;
	struct pd_bytes bytes = { (const uint8_t *)(text->data ?: ""), text->size };
	text->size = 0;
	if (text->failed)
		return pd_fail_memory(builder->err);
	return (uint32_t)pd_names_add(&builder->tables->strings, bytes, builder->err);
}

static uint32_t add_string(struct tables_builder *builder, struct pd_bytes string)
{
	pd_out_escaped(&builder->text, pd_clip_name(string), "");
	return add_text(builder);
}

static uint32_t add_recurring_string(struct tables_builder *builder, const void *string,
				     size_t size)
{
	uint64_t *number =
		pd_map_add(&builder->strings_by_address, (uintptr_t)string, builder->err);
	if (number && !*number)
		*number = add_string(builder, (struct pd_bytes){ string, size });
	return number ? (uint32_t)*number : 0;
}

/** pprof has no file for a line, only for a function, so each pair of the two is one function. */
static uint32_t add_function(struct tables_builder *builder, const struct pd_source_line *line)
{
	struct pd_bytes name = line->function->name->text;
	uint64_t key = (uint64_t)add_recurring_string(builder, name.data, name.size) << 32;
	if (line->file)
		key |= add_recurring_string(builder, line->file, strlen(line->file));
	struct pd_map *functions = &builder->tables->functions;
	uint64_t *id = pd_map_add(functions, key, builder->err);
	if (id && !*id)
		*id = functions->entries.count;
	return id ? (uint32_t)*id : 0;
}

static bool is_library(struct pd_bytes path)
{
	struct pd_bytes name = pd_last_component(path);
	return pd_ends_with(name, ".so") || memmem(name.data, name.size, ".so.", strlen(".so."));
}

static struct pd_pprof_mapping new_mapping(struct tables_builder *builder,
					   const struct pd_location *location)
{
	const struct pd_binary *binary = location->binary;
	struct pd_pprof_mapping mapping = {
		.first_address = location->elf_address,
		.address_less_offset = location->elf_address - location->file_offset,
		.name = add_string(builder, binary->name),
		.is_program = location->lines[0].function->kind == PD_CODE_USER &&
			      pd_starts_with(binary->name, "/") && !is_library(binary->name),
	};
	pd_out_hex_bytes(&builder->text,
			 binary->recorded_id.size ? binary->recorded_id : binary->found_id);
	mapping.build_id = add_text(builder);
	return mapping;
}

static uint32_t add_mapping(struct tables_builder *builder, const struct pd_location *location)
{
	struct pd_pprof_tables *tables = builder->tables;
	uint64_t words[] = { (uintptr_t)location->binary,
			     location->elf_address - location->file_offset };
	struct pd_bytes key = { (const uint8_t *)words, sizeof(words) };
	size_t number = pd_names_add(&tables->mapping_keys, key, builder->err);
	if (number == PD_NO_NAME ||
	    (number == tables->mappings.count &&
	     !pd_push(&tables->mappings, new_mapping(builder, location), builder->err)))
		return 0;
	struct pd_pprof_mapping *mapping = &tables->mappings.items[number];
	mapping->first_address = PD_MIN(mapping->first_address, location->elf_address);
	mapping->last_address = PD_MAX(mapping->last_address, location->elf_address);
	mapping->locations++;
	mapping->has_symbols |= location->lines[0].function->has_symbol;
	mapping->has_lines |= location->lines[0].line != 0;
	return (uint32_t)number + 1;
}

static bool add_location(struct tables_builder *builder, uint32_t number)
{
	struct pd_pprof_tables *tables = builder->tables;
	while (tables->location_ids.count <= number) {
		if (!pd_push(&tables->location_ids, 0, builder->err))
			return false;
	}
	const struct pd_location *location = pd_location_at(builder->catalog, number);
	struct pd_pprof_location row = { location,
					 location->binary ? add_mapping(builder, location) : 0,
					 tables->line_functions.count };
	for (size_t i = 0; i < location->line_count; i++) {
		if (!pd_push(&tables->line_functions, add_function(builder, &location->lines[i]),
			     builder->err))
			return false;
	}
	tables->location_ids.items[number] = (uint32_t)tables->locations.count + 1;
	return pd_push(&tables->locations, row, builder->err);
}

static bool add_stack(struct tables_builder *builder, const struct pd_stack *stack,
		      size_t known_frames)
{
	struct pd_pprof_tables *tables = builder->tables;
	uint64_t *comm = pd_map_add(&tables->comms, stack->comm, builder->err);
	if (comm && !*comm)
		*comm = add_string(builder, pd_name_at(builder->catalog, stack->comm)->text);
	for (size_t i = known_frames; i < stack->depth; i++) {
		uint32_t number = stack->frames[i];
		if ((number >= tables->location_ids.count || !tables->location_ids.items[number]) &&
		    !add_location(builder, number))
			return false;
	}
	return !pd_failed(builder->err);
}

/** pprof names a profile after this one, and takes a binary on its command line to be this one. */
static size_t find_main_mapping(const struct pd_pprof_tables *tables)
{
	const struct pd_pprof_mapping *mappings = tables->mappings.items;
	size_t best = 0;
	for (size_t i = 1; i < tables->mappings.count; i++) {
		int order = PD_ORDER(mappings[i].is_program, mappings[best].is_program);
		if ((order ?: PD_ORDER(mappings[i].locations, mappings[best].locations)) > 0)
			best = i;
	}
	return best;
}

/** `count` is pprof's word for a number of things that have no unit. */
static const char *unit_of(const struct pd_event *event)
{
	const char *unit = pd_event_weight_unit(event);
	return strcmp(unit, "events") == 0 || strcmp(unit, "samples") == 0 ? "count" : unit;
}

static void add_fixed_strings(struct tables_builder *builder, const struct pd_query *query,
			      size_t number)
{
	struct pd_pprof_tables *tables = builder->tables;
	struct pd_bytes type = pd_bytes_of("off_cpu");
	const char *unit = PD_NANOSECONDS;
	if (query->source == &pd_sample_source) {
		type = query->capture->events.list[number]->name;
		unit = unit_of(query->capture->events.list[number]);
	}
	add_string(builder, pd_bytes_of(""));
	tables->samples = add_string(builder, pd_bytes_of("samples"));
	tables->count = add_string(builder, pd_bytes_of("count"));
	tables->event = add_string(builder, type);
	tables->unit = add_string(builder, pd_bytes_of(unit));
	tables->pid = add_string(builder, pd_bytes_of("pid"));
	tables->tid = add_string(builder, pd_bytes_of("tid"));
	tables->comm = add_string(builder, pd_bytes_of("comm"));
	pd_out_filter_phrase(&builder->text, query);
	tables->filters = add_text(builder);
}

static bool build(void *result, const struct pd_query *query, struct pd_result_key key,
		  struct pd_job *job)
{
	size_t event = key.number;
	const struct pd_profile *profile PD_AUTO_RELEASE =
		pd_profile_of(query, &pd_stacks_by_location, job);
	if (!profile)
		return false;
	struct tables_builder builder = { result, profile->catalog, .err = &job->error };
	add_fixed_strings(&builder, query, event);
	struct pd_stack_cursor cursor PD_AUTO_CURSOR = pd_stacks_of(profile, event);
	const struct pd_stack *stack;
	while ((stack = pd_next_stack(&cursor, job)) && add_stack(&builder, stack, cursor.shared))
		continue;
	builder.tables->main_mapping = find_main_mapping(builder.tables);
	pd_out_deinit(&builder.text);
	pd_map_deinit(&builder.strings_by_address);
	return !pd_failed(&job->error);
}

static void deinit(void *result)
{
	struct pd_pprof_tables *tables = result;
	pd_names_deinit(&tables->strings);
	free(tables->locations.items);
	free(tables->mappings.items);
	pd_map_deinit(&tables->functions);
	free(tables->line_functions.items);
	free(tables->location_ids.items);
	pd_map_deinit(&tables->comms);
	pd_names_deinit(&tables->mapping_keys);
}

static size_t footprint(const void *result)
{
	const struct pd_pprof_tables *tables = result;
	const size_t usual_string = 128;
	return tables->locations.capacity * sizeof(*tables->locations.items) +
	       4 * (tables->location_ids.capacity + tables->line_functions.capacity) +
	       usual_string * tables->strings.list.count;
}

const struct pd_pprof_tables *pd_pprof_tables_of(const struct pd_query *query, size_t event,
						 struct pd_job *job)
{
	static const struct pd_result_kind kind = { sizeof(struct pd_pprof_tables), build, deinit,
						    footprint };
	return pd_result_of(query, &kind, (struct pd_result_key){ event }, job);
}
