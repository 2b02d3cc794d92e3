/* `binaries`: a row for each mapped file, which says why its frames have names or have none. */
#include "base/escape.h"
#include "base/number.h"
#include "profile/hit_binaries.h"
#include "view/profile/views.h"

/** Stands for the addresses that lie in no mapping. */
static const struct pd_binary unmapped = {
	.status = PD_BINARY_MISSING,
	.name = { (const uint8_t *)PD_UNKNOWN_NAME, sizeof(PD_UNKNOWN_NAME) - 1 },
};

struct file_search {
	const struct pd_tasks *tasks;
	struct pd_binaries *binaries;
};

/** Memory that is no file has a row only if a frame lies in it. */
static bool always_has_row(const struct pd_mapped_file *file)
{
	return file->kind != PD_MAPPED_ANONYMOUS && file->kind != PD_MAPPED_KSYMBOL;
}

static bool find_file(struct pd_step *step)
{
	const struct file_search *search = step->context;
	return !always_has_row(&search->tasks->files.items[step->index]) ||
	       pd_binary_of(search->binaries, (uint32_t)step->index, step->job);
}

static bool add_row(pd_hit_binaries *rows, struct pd_map *listed, struct pd_hit_binary row,
		    struct pd_error *err)
{
	row.binary = row.binary ?: &unmapped;
	return pd_map_find(listed, (uintptr_t)row.binary) ||
	       (pd_map_add(listed, (uintptr_t)row.binary, err) && pd_push(rows, row, err));
}

static bool add_mapped_files(pd_hit_binaries *rows, struct pd_map *listed,
			     struct pd_capture *capture, struct pd_job *job)
{
	struct file_search search = { pd_tasks_of(capture, job) };
	search.binaries = search.tasks ? pd_binaries_of(capture, job) : NULL;
	bool ok = search.binaries &&
		  pd_parallel(&capture->pool, search.tasks->files.count, find_file, &search, job);
	for (uint32_t file = 0; ok && file < search.tasks->files.count; file++) {
		struct pd_hit_binary row = { pd_binary_if_known(search.binaries, file) };
		if (always_has_row(&search.tasks->files.items[file]))
			ok = add_row(rows, listed, row, &job->error);
	}
	return ok;
}

static int compare_rows(const void *left, const void *right)
{
	const struct pd_hit_binary *a = left;
	const struct pd_hit_binary *b = right;
	if (a->samples != b->samples)
		return PD_ORDER(b->samples, a->samples);
	int order = pd_compare_bytes(a->binary->name, b->binary->name);
	order = order ?: pd_compare_bytes(a->binary->recorded_id, b->binary->recorded_id);
	order = order ?: pd_compare_bytes(a->binary->found_at, b->binary->found_at);
	return order ?: PD_ORDER(a->binary->status, b->binary->status);
}

static bool build(void *result, const struct pd_query *query, struct pd_result_key key,
		  struct pd_job *job)
{
	pd_hit_binaries *rows = result;
	const pd_hit_binaries *hits PD_AUTO_RELEASE = pd_hit_binaries_of(query, job);
	struct pd_map listed = { 0 };
	bool ok = hits;
	for (size_t i = 0; ok && i < hits->count; i++)
		ok = add_row(rows, &listed, hits->items[i], &job->error);
	ok = ok && (query->filter || add_mapped_files(rows, &listed, query->capture, job));
	pd_map_deinit(&listed);
	pd_sort(rows, compare_rows);
	return ok;
}

static size_t footprint(const void *result)
{
	return ((const pd_hit_binaries *)result)->capacity * sizeof(struct pd_hit_binary);
}

static void put_row(struct pd_out *out, const struct pd_hit_binary *row)
{
	const struct pd_binary *binary = row->binary;
	pd_out_string(out, pd_binary_status_name(binary->status));
	pd_out_char(out, '\t');
	pd_out_uint(out, row->samples);
	pd_out_char(out, '\t');
	pd_out_hex_bytes(out, binary->recorded_id);
	pd_out_char(out, '\t');
	pd_out_hex_bytes(out, binary->found_id);
	pd_out_char(out, '\t');
	pd_out_escaped(out, binary->name, "");
	pd_out_char(out, '\t');
	pd_out_escaped(out, binary->found_at, "");
	pd_out_char(out, '\n');
}

bool pd_render_binaries(struct pd_chunk *chunk)
{
	static const struct pd_result_kind kind = { sizeof(pd_hit_binaries), build,
						    pd_free_first_member, footprint };
	const pd_hit_binaries *rows PD_AUTO_RELEASE =
		pd_result_of(chunk->query, &kind, (struct pd_result_key){ 0 }, chunk->job);
	if (!rows)
		return false;
	size_t first;
	size_t end;
	pd_items_of_chunk(chunk, rows->count, PD_ROWS_PER_CHUNK, &first, &end);
	if (first == 0)
		pd_out_string(chunk->out,
			      "status\tsamples\trecorded_id\tfound_id\tname\tfound_at\n");
	for (size_t i = first; i < end; i++)
		put_row(chunk->out, &rows->items[i]);
	return true;
}
