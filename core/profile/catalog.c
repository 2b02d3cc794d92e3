#include "profile/catalog.h"

#include "base/escape.h"
#include "base/hash.h"
#include "format/analysis.h"

/** Room for the next item, which counts once the caller has filled it in. */
static void *next_item(struct pd_paged_array *array, size_t size, struct pd_error *err)
{
	size_t page = array->count >> PD_CATALOG_PAGE_BITS;
	if (page == PD_CATALOG_PAGES) {
		pd_fail(err, PD_UNSUPPORTED, PD_NO_OFFSET,
			"the stacks have more than %zu names or addresses", array->count);
		return NULL;
	}
	if (!array->pages[page])
		array->pages[page] = pd_allocate(PD_BIT(PD_CATALOG_PAGE_BITS), size, err);
	return array->pages[page] ? pd_paged_item(array, array->count, size) : NULL;
}

static bool is_printable(struct pd_bytes text)
{
	struct pd_out escaped = { .counting = true };
	pd_out_escaped(&escaped, text, ";");
	return escaped.size == text.size;
}

static const struct pd_name *find_or_add_name(struct pd_catalog *catalog, struct pd_bytes text,
					      uint64_t hash, struct pd_error *err)
{
	uint64_t *known;
	while ((known = pd_map_add(&catalog->names_by_hash, hash++, err)) && *known) {
		const struct pd_name *name = pd_name_at(catalog, (uint32_t)*known - 1);
		if (pd_bytes_equal(name->text, text))
			return name;
	}
	struct pd_name *name = known ? next_item(&catalog->names, sizeof(*name), err) : NULL;
	uint8_t *copy =
		name ? pd_arena_allocate(&catalog->arena, text.size + 1 + PD_OUT_SLACK, err) : NULL;
	if (!copy)
		return NULL;
	if (text.size)
		memcpy(copy, text.data, text.size);
	*name = (struct pd_name){ { copy, text.size },
				  (uint32_t)catalog->names.count,
				  is_printable(text) };
	*known = ++catalog->names.count;
	return name;
}

const struct pd_name *pd_intern_name(struct pd_catalog *catalog, struct pd_bytes text,
				     struct pd_error *err)
{
	text = pd_clip_name(text);
	uint64_t hash = pd_hash(text, (uintptr_t)catalog);
	pthread_mutex_lock(&catalog->mutex);
	const struct pd_name *name = find_or_add_name(catalog, text, hash, err);
	pthread_mutex_unlock(&catalog->mutex);
	return name;
}

/** With a salt that no capture can know, 64 bits tell any two pairs apart. */
static uint64_t hash_of(const struct pd_catalog *catalog, uint64_t first, uint64_t second)
{
	struct pd_salt salt = pd_salt_from(catalog);
	return pd_hash_pair(first, second, &salt);
}

static const struct pd_function *
find_or_add_function(struct pd_catalog *catalog, struct pd_function model, struct pd_error *err)
{
	/* A symbol may have the very name that we make up for code without one. */
	uint64_t traits = (uint64_t)model.name->number << 8 | model.kind << 1 | model.has_symbol;
	uint64_t hash = hash_of(catalog, (uintptr_t)model.binary, traits);
	uint64_t *known = pd_map_add(&catalog->functions_by_hash, hash, err);
	if (known && *known)
		return pd_function_at(catalog, (uint32_t)*known - 1);
	struct pd_function *function =
		known ? next_item(&catalog->functions, sizeof(*function), err) : NULL;
	if (!function)
		return NULL;
	*function = model;
	function->number = (uint32_t)catalog->functions.count;
	function->name_number = model.name->number;
	*known = ++catalog->functions.count;
	return function;
}

const struct pd_function *pd_intern_function(struct pd_catalog *catalog, struct pd_function model,
					     struct pd_error *err)
{
	pthread_mutex_lock(&catalog->mutex);
	const struct pd_function *function = find_or_add_function(catalog, model, err);
	pthread_mutex_unlock(&catalog->mutex);
	return function;
}

static const struct pd_function *outermost_function(const struct pd_location *location)
{
	return location->lines[location->line_count - 1].function;
}

static const struct pd_location *
find_or_add_location(struct pd_catalog *catalog, struct pd_location model, struct pd_error *err)
{
	/* A JIT compiler reuses its memory, so the address alone does not tell the function. */
	uint64_t hash = hash_of(catalog, model.elf_address, outermost_function(&model)->number);
	uint64_t *known = pd_map_add(&catalog->locations_by_hash, hash, err);
	if (known && *known)
		return pd_location_at(catalog, (uint32_t)*known - 1);
	size_t size = model.line_count * sizeof(*model.lines);
	struct pd_location *location =
		known ? next_item(&catalog->locations, sizeof(*location), err) : NULL;
	void *lines = location ? pd_arena_allocate(&catalog->arena, size, err) : NULL;
	if (!lines)
		return NULL;
	*location = model;
	location->lines = memcpy(lines, model.lines, size);
	location->number = (uint32_t)catalog->locations.count;
	*known = ++catalog->locations.count;
	return location;
}

const struct pd_location *pd_intern_location(struct pd_catalog *catalog, struct pd_location model,
					     struct pd_error *err)
{
	pthread_mutex_lock(&catalog->mutex);
	const struct pd_location *location = find_or_add_location(catalog, model, err);
	pthread_mutex_unlock(&catalog->mutex);
	return location;
}

int pd_compare_functions(const struct pd_function *a, const struct pd_function *b)
{
	int order = a->name == b->name ? 0 : pd_compare_bytes(a->name->text, b->name->text);
	order = order ?: pd_compare_bytes(pd_binary_name(a->binary), pd_binary_name(b->binary));
	order = order ?: PD_ORDER(a->kind, b->kind) ?: PD_ORDER(a->has_symbol, b->has_symbol);
	return order ?: PD_ORDER(a->number, b->number);
}

int pd_compare_locations(const struct pd_location *a, const struct pd_location *b)
{
	const struct pd_function *first = outermost_function(a);
	const struct pd_function *second = outermost_function(b);
	return first == second ? PD_ORDER(a->elf_address, b->elf_address)
			       : pd_compare_functions(first, second);
}

static void free_pages(struct pd_paged_array *array)
{
	for (size_t page = 0; page < PD_CATALOG_PAGES && array->pages[page]; page++)
		free(array->pages[page]);
}

static void destroy(void *result)
{
	struct pd_catalog *catalog = result;
	free_pages(&catalog->names);
	free_pages(&catalog->functions);
	free_pages(&catalog->locations);
	pd_map_deinit(&catalog->names_by_hash);
	pd_map_deinit(&catalog->functions_by_hash);
	pd_map_deinit(&catalog->locations_by_hash);
	pd_arena_deinit(&catalog->arena);
	free(catalog);
}

static const struct pd_function *add_placeholder(struct pd_catalog *catalog, const char *name,
						 enum pd_code_kind kind, struct pd_error *err)
{
	struct pd_function model = { pd_intern_name(catalog, pd_bytes_of(name), err),
				     .kind = kind };
	return model.name ? pd_intern_function(catalog, model, err) : NULL;
}

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct pd_error *err = &job->error;
	struct pd_catalog *catalog = pd_allocate(1, sizeof(*catalog), err);
	if (!catalog)
		return NULL;
	pthread_mutex_init(&catalog->mutex, NULL);
	catalog->unknown = add_placeholder(catalog, PD_UNKNOWN_NAME, PD_CODE_USER, err);
	catalog->truncated = add_placeholder(catalog, PD_TRUNCATED_NAME, PD_CODE_TRUNCATED, err);
	if (catalog->unknown && catalog->truncated)
		return catalog;
	destroy(catalog);
	return NULL;
}

struct pd_catalog *pd_catalog_of(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, destroy, .is_shared = true };
	return pd_analyse(capture, &analysis, 0, job);
}
