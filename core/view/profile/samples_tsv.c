/* `samples.tsv`: a row for each sample, with the same columns in every capture. */
#include "base/number.h"
#include "profile/scan.h"
#include "view/profile/names.h"
#include "view/profile/views.h"

/** The last row's text for a column, escaped: the next row's is most often the same. */
struct repeated {
	const void *origin;
	struct pd_out text;
};

struct sheet {
	struct pd_out *out;
	struct repeated binary;
	struct repeated file;
};

/** A column that is empty unless the sample has the field. */
PD_INLINE void put_number(struct pd_out *out, bool present, uint64_t value)
{
	if (present)
		pd_out_uint(out, value);
	pd_out_char(out, '\t');
}

PD_INLINE void put_id(struct pd_out *out, bool present, int32_t id)
{
	if (present)
		pd_out_int(out, id);
	pd_out_char(out, '\t');
}

PD_INLINE void put_repeated(struct pd_out *out, struct repeated *last, struct pd_bytes text)
{
	if (text.data != last->origin) {
		last->origin = text.data;
		last->text.size = 0;
		pd_out_escaped(&last->text, text, "");
	}
	if (last->text.failed)
		out->failed = true;
	else
		pd_out_write(out, last->text.data, last->text.size);
}

/** With 0x or without its zeros, DuckDB takes it for a number, and fails on a kernel address. */
PD_INLINE void put_address(struct pd_out *out, uint64_t address)
{
	char digits[16];
	pd_format_hex16(digits, address);
	pd_out_write(out, digits, sizeof(digits));
}

/** The columns `ip`, `binary` and `symbol`. The site is NULL for a sample without an ip. */
static void put_place(struct sheet *sheet, uint64_t ip, const struct pd_site *site)
{
	struct pd_out *out = sheet->out;
	if (!site) {
		pd_out_string(out, "\t\t\t");
		return;
	}
	put_address(out, ip);
	pd_out_char(out, '\t');
	put_repeated(out, &sheet->binary, pd_binary_name(site->place.binary));
	pd_out_char(out, '\t');
	if (site->function->has_symbol)
		pd_out_name(out, site->function->name, ";");
	else
		pd_out_string(out, PD_UNKNOWN_NAME);
	pd_out_char(out, '\t');
}

static void put_stack(struct pd_out *out, const struct pd_observer *observer)
{
	for (size_t i = observer->frames.count; i-- > 0;) {
		pd_out_name(out, pd_function_of(observer, observer->frames.items[i])->name, ";");
		if (i > 0)
			pd_out_char(out, ';');
	}
	pd_out_char(out, '\t');
}

/** The columns `address` and `source`. */
static void put_origin(struct sheet *sheet, const struct pd_site *site)
{
	struct pd_out *out = sheet->out;
	if (site && site->place.binary)
		put_address(out, site->place.elf_address);
	pd_out_char(out, '\t');
	if (site && site->file) {
		put_repeated(out, &sheet->file, pd_clip_name(pd_bytes_of(site->file)));
		pd_out_char(out, ':');
		pd_out_uint(out, site->line);
	}
	pd_out_char(out, '\n');
}

static bool put_rows(void *context, struct pd_observer *observer, struct pd_job *job)
{
	struct sheet *sheet = context;
	struct pd_out *out = sheet->out;
	const struct pd_observation *seen = &observer->seen;
	const struct pd_sample *sample = &seen->sample;
	struct pd_site *site = NULL;
	if (!pd_find_frames(observer, job))
		return false;
	if (sample->has & PD_SAMPLE_IP) {
		site = pd_find_ip_site(observer, job);
		if (!site || !pd_find_site_line(&observer->cache, site, job))
			return false;
	}
	pd_each(share, &seen->shares) {
		put_number(out, sample->has & PD_SAMPLE_TIME, sample->who.time);
		put_number(out, sample->has & PD_SAMPLE_CPU, sample->who.cpu);
		put_id(out, sample->has & PD_SAMPLE_TID, seen->pid);
		put_id(out, sample->has & PD_SAMPLE_TID, seen->tid);
		pd_out_name(out, seen->comm, "");
		pd_out_char(out, '\t');
		pd_out_event_name(out, share->event);
		pd_out_char(out, '\t');
		put_number(out, true, share->weight);
		put_place(sheet, sample->ip, site);
		put_stack(out, observer);
		put_origin(sheet, site);
	}
	return out->size <= PD_MAX_LIMITED_CHUNK;
}

bool pd_render_samples_tsv(struct pd_chunk *chunk)
{
	struct sheet sheet = { chunk->out };
	if (chunk->number == 0)
		pd_out_string(chunk->out, "time\tcpu\tpid\ttid\tcomm\tevent\tperiod\tip\tbinary\t"
					  "symbol\tstack\taddress\tsource\n");
	struct pd_observer *observer = pd_prefetch_kernel(chunk->capture, chunk->job)
					       ? pd_borrow_observer(chunk->capture, chunk->job)
					       : NULL;
	bool ok = observer && pd_scan_batch(chunk->query, observer, chunk->number, &chunk->past_end,
					    put_rows, &sheet, chunk->job);
	chunk->past_end &= chunk->number > 0;
	pd_return_observer(observer);
	pd_out_deinit(&sheet.binary.text);
	pd_out_deinit(&sheet.file.text);
	return ok;
}
