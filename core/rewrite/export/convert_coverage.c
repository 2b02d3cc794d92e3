/* The records that say which CPUs and threads were recorded, with nothing else left in them. */
#include "rewrite/export/conversion.h"

enum {
	ID_INDEX_WORDS = 4,   /* id, idx, cpu, tid */
	THREAD_MAP_WORDS = 3, /* pid, and 16 bytes of name */
};

static void put_recorded_cpus(const struct pd_converter *converter, struct pd_words entries)
{
	const struct pd_encoder *enc = &converter->enc;
	for (size_t at = 0; at < entries.count; at += ID_INDEX_WORDS) {
		pd_encode_uint(enc, 8, pd_word(entries, at));
		pd_encode_uint(enc, 8, 0); /* Which buffer has its hardware trace. */
		pd_encode_uint(enc, 8, (int32_t)pd_word(entries, at + 2));
		pd_encode_uint(enc, 8, UINT64_MAX); /* Any thread. */
	}
}

static void put_recorded_threads(const struct pd_converter *converter, struct pd_words entries)
{
	for (size_t at = 0; at < entries.count; at += THREAD_MAP_WORDS) {
		pd_encode_uint(&converter->enc, 8, (int32_t)pd_word(entries, at));
		pd_out_repeat(converter->enc.out, 0, 16); /* Its name. */
	}
}

/** perf gives up at an index that has any other ID. */
static bool has_only_known_ids(struct pd_events *events, struct pd_words entries)
{
	for (size_t at = 0; at < entries.count; at += ID_INDEX_WORDS) {
		if (!pd_event_by_id(events, pd_word(entries, at), UINT64_MAX))
			return false;
	}
	return true;
}

enum pd_verdict pd_put_coverage(struct pd_converter *converter, const struct pd_record *record)
{
	bool is_index = record->type == PD_RECORD_ID_INDEX;
	size_t words = is_index ? ID_INDEX_WORDS : THREAD_MAP_WORDS;
	struct pd_error damage = { 0 };
	struct pd_cursor cur = pd_record_body(record, &damage);
	uint64_t count = pd_check_count(&cur, pd_read_u64(&cur, "nr"), 8 * words, "entries");
	struct pd_words entries = pd_read_words(&cur, count * words, "entries");
	if (pd_failed(&damage) ||
	    (is_index && !has_only_known_ids(&converter->conversion->capture->events, entries)))
		return PD_CANNOT_KEEP;
	size_t start = pd_begin_record(&converter->enc, record->type, 0);
	pd_encode_uint(&converter->enc, 8, count);
	if (is_index)
		put_recorded_cpus(converter, entries);
	else
		put_recorded_threads(converter, entries);
	return pd_end_record(&converter->enc, start) ? PD_KEEP : PD_CANNOT_KEEP;
}
