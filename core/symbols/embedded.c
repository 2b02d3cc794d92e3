#include "symbols/embedded.h"

#include "format/analysis.h"
#include "format/container/reader.h"

/** In the prot of a mapping of JIT code, whose symbols have run-time addresses. */
#define PROT_JIT_SYMFILE 0x4000

struct embedded {
	struct pd_names names;
	PD_VECTOR(struct pd_embedded_file) files; /* By name. */
	struct pd_map by_dso_id;		  /* To a number in `names`. */
};

/** The files in which simpleperf saves the symbols of Android's JIT code. */
static bool is_jit_cache(struct pd_bytes name)
{
	static const char *const marks[] = { "_jit_", "/TemporaryFile" };
	for (size_t i = 0; name.data && i < PD_COUNT(marks); i++) {
		if (memmem(name.data, name.size, marks[i], strlen(marks[i])))
			return true;
	}
	return false;
}

static struct pd_embedded_file *add_file(struct embedded *embedded, struct pd_bytes name,
					 uint64_t type, struct pd_error *err)
{
	if (type == PD_FILE_KERNEL)
		name = pd_bytes_of(PD_KERNEL_NAME);
	size_t number = pd_names_add(&embedded->names, name, err);
	if (number == PD_NO_NAME)
		return NULL;
	struct pd_embedded_file empty = { .table.detail = PD_FULL_NAME };
	if (is_jit_cache(name))
		empty.table.kind = PD_TABLE_JIT;
	if (number == embedded->files.count && !pd_push(&embedded->files, empty, err))
		return NULL;
	embedded->files.items[number].type = type;
	return &embedded->files.items[number];
}

static bool add_entry(struct embedded *embedded, const struct pd_file_entry *entry,
		      struct pd_error *err)
{
	uint32_t type = entry->dex_offset_count ? PD_FILE_DEX : entry->type;
	struct pd_embedded_file *file = add_file(embedded, entry->path, type, err);
	if (!file)
		return false;
	file->min_vaddr = entry->min_vaddr;
	file->has_offset = entry->has_offset && entry->offset_of_min_vaddr != UINT64_MAX;
	file->offset_of_min_vaddr = entry->offset_of_min_vaddr;
	for (size_t i = 0; i < entry->symbol_count; i++) {
		const struct pd_file_symbol *symbol = &entry->symbols[i];
		if (!pd_table_add(&file->table, symbol->vaddr, symbol->len, symbol->name, err))
			return false;
	}
	return true;
}

static bool add_feature(struct embedded *embedded, struct pd_capture *capture, struct pd_job *job)
{
	const struct pd_feature *feature = pd_file_feature(capture);
	if (!feature)
		return true;
	struct pd_error local = { 0 };
	pd_buffer buffer = { 0 };
	struct pd_cursor cur = pd_feature_load(capture, feature, &buffer, &local);
	struct pd_file_entry entry = { 0 };
	while (pd_keep_going(job) && pd_next_file_entry(&cur, feature->number, &entry) &&
	       add_entry(embedded, &entry, &local))
		continue;
	pd_file_entry_deinit(&entry);
	free(buffer.items);
	return pd_pass_on_failure(&job->error, &local) && !pd_failed(&job->error);
}

static bool add_dso(struct embedded *embedded, struct pd_cursor *body, struct pd_error *err)
{
	uint64_t type = pd_read_u64(body, "dso_type");
	uint64_t id = pd_read_u64(body, "dso_id");
	uint64_t min_vaddr = pd_read_u64(body, "min_vaddr");
	struct pd_bytes name = pd_until_nul(pd_read_rest(body));
	if (!pd_cursor_ok(body))
		return true;
	struct pd_embedded_file *file = add_file(embedded, name, type, err);
	uint64_t *number = file ? pd_map_add(&embedded->by_dso_id, id, err) : NULL;
	if (!number)
		return false;
	*number = (uint64_t)(file - embedded->files.items);
	file->min_vaddr = min_vaddr;
	return true;
}

static bool add_symbol(struct embedded *embedded, struct pd_cursor *body, struct pd_error *err)
{
	uint64_t start = pd_read_u64(body, "addr");
	uint64_t size = pd_read_u64(body, "len");
	const uint64_t *number = pd_map_find(&embedded->by_dso_id, pd_read_u64(body, "dso_id"));
	struct pd_bytes name = pd_until_nul(pd_read_rest(body));
	return !pd_cursor_ok(body) || !number ||
	       pd_table_add(&embedded->files.items[*number].table, start, size, name, err);
}

static bool add_record(void *context, const struct pd_record *record, struct pd_error *err)
{
	struct pd_error damage;
	damage.cause = PD_OK;
	struct pd_cursor body = pd_record_body(record, &damage);
	if (record->type == PD_RECORD_DSO)
		return add_dso(context, &body, err);
	return record->type != PD_RECORD_SYMBOL || add_symbol(context, &body, err);
}

static void destroy(void *result)
{
	struct embedded *embedded = result;
	pd_each(file, &embedded->files)
		pd_table_deinit(&file->table);
	free(embedded->files.items);
	pd_names_deinit(&embedded->names);
	pd_map_deinit(&embedded->by_dso_id);
	free(embedded);
}

static void *build(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	struct embedded *embedded = pd_allocate(1, sizeof(*embedded), &job->error);
	if (!embedded)
		return NULL;
	uint64_t types = pd_type_bit(PD_RECORD_DSO) | pd_type_bit(PD_RECORD_SYMBOL);
	bool ok = add_feature(embedded, capture, job) &&
		  pd_for_each_record(capture, types, add_record, embedded, job);
	pd_each(file, &embedded->files)
		ok = ok && pd_table_seal(&file->table, &job->error);
	if (ok)
		return embedded;
	destroy(embedded);
	return NULL;
}

bool pd_embedded_find(struct pd_capture *capture, struct pd_bytes name,
		      struct pd_embedded_file **file, struct pd_job *job)
{
	static const struct pd_analysis analysis = { build, destroy };
	struct embedded *embedded = pd_analyse(capture, &analysis, 0, job);
	size_t number = embedded ? pd_names_find(&embedded->names, name) : PD_NO_NAME;
	*file = number == PD_NO_NAME ? NULL : &embedded->files.items[number];
	return embedded;
}

bool pd_embedded_goes_by_offset(const struct pd_embedded_file *file, const struct pd_region *region)
{
	return !(region->prot & PROT_JIT_SYMFILE) &&
	       (file->type == PD_FILE_ELF || file->type == PD_FILE_MODULE ||
		file->type == PD_FILE_DEX);
}

uint64_t pd_embedded_address(const struct pd_embedded_file *file, const struct pd_region *region,
			     uint64_t address)
{
	if (!pd_embedded_goes_by_offset(file, region))
		return address;
	uint64_t offset = address - region->start;
	switch (file->type) {
	case PD_FILE_ELF:
		/* Older writers took a mapping to start with the lowest executable address. */
		if (file->has_offset)
			offset += region->pgoff - file->offset_of_min_vaddr;
		return file->min_vaddr + offset;
	case PD_FILE_MODULE:
		return file->min_vaddr + offset -
		       (file->has_offset ? file->offset_of_min_vaddr : 0);
	default:
		return region->pgoff + offset;
	}
}
