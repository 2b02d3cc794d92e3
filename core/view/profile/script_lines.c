#include "view/profile/script_lines.h"

#include "base/object_pool.h"
#include "format/analysis.h"
#include "view/profile/columns.h"
#include "view/view.h"

enum {
	ADDRESS_WIDTH = 16,
	NAME_AT = 1 + ADDRESS_WIDTH, /* A line starts with a tab and its address. */
	ALL_TEXT = 16 << 20,	     /* Shared out among two to eight cores. */
	STRIDE = 96, /* Most lines fit in one, so that their lengths cost no branch. */
};

typedef char piece __attribute__((vector_size(STRIDE / 3), aligned(1), may_alias));

static void destroy_lines(void *object)
{
	struct pd_script_lines *lines = object;
	pd_observer_destroy(lines->observer);
	free(lines->by_site.items);
	pd_out_deinit(&lines->text);
	free(lines);
}

static void *create_pool(struct pd_capture *capture, uint64_t argument, struct pd_job *job)
{
	/* Analyses are destroyed newest first, so build those that observers use before this. */
	pd_return_observer(pd_borrow_observer(capture, job));
	if (pd_failed(&job->error))
		return NULL;
	return pd_object_pool_create(capture->pool.width, destroy_lines, &job->error);
}

struct pd_script_lines *pd_borrow_script_lines(struct pd_capture *capture, struct pd_job *job)
{
	static const struct pd_analysis analysis = { create_pool, pd_object_pool_destroy };
	struct pd_object_pool *pool = pd_analyse(capture, &analysis, 0, job);
	struct pd_script_lines *lines =
		pool ? pd_object_pool_take(pool) ?: pd_allocate(1, sizeof(*lines), &job->error)
		     : NULL;
	if (!lines || lines->observer)
		return lines;
	lines->home = pool;
	lines->observer = pd_observer_create(capture, job);
	if (lines->observer)
		return lines;
	destroy_lines(lines);
	return NULL;
}

void pd_return_script_lines(struct pd_script_lines *lines)
{
	if (lines)
		pd_object_pool_give(lines->home, lines);
}

PD_INLINE void put_address(struct pd_out *out, uint64_t address)
{
	pd_pad(out, pd_hex_length(address), ADDRESS_WIDTH);
	pd_out_hex(out, address);
}

/** A line up to the bracket before its binary. Addresses are shown as they were recorded. */
static void put_function(struct pd_out *out, const struct pd_site *site,
			 const struct pd_function *function, bool is_inlined)
{
	pd_out_char(out, '\t');
	put_address(out, site->place.script_address + site->is_return);
	pd_out_char(out, ' ');
	if (function->has_symbol && !is_inlined)
		pd_out_escaped(out, pd_clip_name(site->place.symbol->plain_name), "");
	else if (is_inlined || function->kind == PD_CODE_TRUNCATED)
		pd_out_name(out, function->name, "");
	else
		pd_out_string(out, PD_UNKNOWN_NAME);
	if (function->has_symbol && site->function->has_symbol) {
		pd_out_string(out, "+0x");
		pd_out_hex(out, site->place.symbol_offset + site->is_return);
	}
	pd_out_string(out, " (");
}

static bool make_text(struct pd_script_lines *lines, uint32_t number, struct pd_error *err)
{
	const struct pd_site_cache *cache = &lines->observer->cache;
	const struct pd_site *site = &cache->sites.items[number];
	struct pd_out *text = &lines->text;
	size_t start = text->size;
	for (size_t i = 0; i < site->inlined_count && text->size - start <= PD_MAX_LIMITED_CHUNK;
	     i++) {
		put_function(text, site, cache->inlined.items[site->first_inlined + i], true);
		pd_out_string(text, "inlined)\n");
	}
	put_function(text, site, site->function, false);
	pd_out_escaped(text, pd_binary_name(site->place.binary), "");
	pd_out_string(text, ")\n");
	pd_out_room(text, STRIDE);
	if (text->failed)
		return pd_fail_memory(err);
	lines->by_site.items[number] =
		(struct pd_site_text){ (uint32_t)start, (uint32_t)(text->size - start) };
	return true;
}

/** Gives every site a place, and keeps the text within its size. */
PD_INLINE bool sync_with_sites(struct pd_script_lines *lines, struct pd_error *err)
{
	const struct pd_site_cache *cache = &lines->observer->cache;
	size_t width = lines->observer->capture->pool.width;
	if (lines->generation != cache->generation || lines->text.failed ||
	    lines->text.size * PD_MIN(PD_MAX(width, 2), 8) > ALL_TEXT) {
		lines->generation = cache->generation;
		lines->by_site.count = 0;
		pd_out_deinit(&lines->text);
		lines->text = (struct pd_out){ 0 };
	}
	while (lines->by_site.count < cache->sites.count) {
		if (!pd_push(&lines->by_site, (struct pd_site_text){ 0 }, err))
			return false;
	}
	return true;
}

PD_INLINE void copy_lines(char *to, const struct pd_script_lines *lines, size_t count)
{
	const struct pd_frame *frames = lines->observer->callers.items;
	const struct pd_site_text *by_site = lines->by_site.items;
	const char *all = lines->text.data;
	for (size_t i = 0; i < count; i++) {
		struct pd_site_text text = by_site[frames[i].site];
		const char *from = all + text.start;
		size_t done = 0;
		pd_out_prefetch(to);
		do {
			((piece *)(to + done))[0] = ((const piece *)(from + done))[0];
			((piece *)(to + done))[1] = ((const piece *)(from + done))[1];
			((piece *)(to + done))[2] = ((const piece *)(from + done))[2];
			done += STRIDE;
		} while (__builtin_expect(done < text.size, 0));
		to += text.size;
	}
}

PD_WIDE static void copy_lines_wide(char *to, const struct pd_script_lines *lines, size_t count)
{
	copy_lines(to, lines, count);
}

bool pd_out_chain_lines(struct pd_out *out, struct pd_script_lines *lines, struct pd_job *job)
{
	if (!sync_with_sites(lines, &job->error))
		return false;
	const pd_frames *callers = &lines->observer->callers;
	const struct pd_site_text *by_site = lines->by_site.items;
	size_t size = 0;
	size_t count = 0;
	/* Past the limit the chunk is refused, so the lines up to there are enough. */
	for (; count < callers->count && size <= PD_MAX_LIMITED_CHUNK; count++) {
		uint32_t site = callers->items[count].site;
		if (!by_site[site].size && !make_text(lines, site, &job->error))
			return false;
		size += by_site[site].size;
	}
	pd_out_char(out, '\n');
	char *to = pd_out_room(out, size + STRIDE);
	if (to && pd_cpu_is_wide())
		copy_lines_wide(to, lines, count);
	else if (to)
		copy_lines(to, lines, count);
	out->size += size;
	pd_out_char(out, '\n');
	return true;
}

bool pd_out_ip_line(struct pd_out *out, struct pd_script_lines *lines, struct pd_job *job)
{
	struct pd_observer *observer = lines->observer;
	const struct pd_site *site = pd_find_ip_site(observer, job);
	if (!site || !sync_with_sites(lines, &job->error))
		return false;
	uint32_t number = (uint32_t)(site - observer->cache.sites.items);
	if (!lines->by_site.items[number].size && !make_text(lines, number, &job->error))
		return false;
	struct pd_site_text text = lines->by_site.items[number];
	const char *line = lines->text.data + text.start;
	const char *end = line + text.size;
	if (site->inlined_count)
		// NOLINTNEXTLINE(clang-analyzer-core.NonNull*): a site with a size has its text.
		line = (const char *)memrchr(line, '\n', text.size - 1) + 1;
	/* Outside a call chain, perf prints the run-time address. */
	pd_out_char(out, ' ');
	put_address(out, observer->seen.sample.ip);
	pd_out_padded(out, line + NAME_AT, (size_t)(end - line) - NAME_AT);
	return true;
}
