/* Which features an export has, and their content. */
#include "base/cleanup.h"
#include "format/features/init_map.h"
#include "format/features/kinds.h"
#include "format/features/simpleperf_files.h"
#include "format/features/tracing_data.h"
#include "rewrite/export/export.h"
#include "rewrite/record_edit.h"

static const struct pd_feature *feature_of(const struct pd_capture *capture, unsigned number)
{
	const struct pd_feature *late = &capture->late_features[number];
	return pd_feature_at_open(capture, number) ?: late->present ? late : NULL;
}

static enum pd_verdict judge_for_redaction(const struct pd_capture *capture, unsigned number)
{
	const struct pd_feature *feature = feature_of(capture, number);
	switch (number) {
	case PD_FEATURE_BUILD_ID:
	case PD_FEATURE_EVENT_DESC:
		return PD_KEEP;
	case PD_FEATURE_ARCH:
		return pd_public_arch(capture) ? PD_KEEP : PD_CANNOT_KEEP;
	case PD_FEATURE_BRANCH_STACK:
	case PD_FEATURE_STAT:
		return feature ? PD_KEEP : PD_NOT_NEEDED;
	case PD_FEATURE_NRCPUS:
		return feature && feature->extent.size >= 8 ? PD_KEEP : PD_CANNOT_KEEP;
	case PD_FEATURE_INIT_MAP:
		return PD_NOT_NEEDED; /* Its records start the data. */
	default:
		return PD_CANNOT_KEEP;
	}
}

static bool can_be_sliced(unsigned number)
{
	switch (number) {
	case PD_FEATURE_AUXTRACE:
	case PD_FEATURE_STAT:
	case PD_FEATURE_DEBUG_UNWIND:
	case PD_FEATURE_DEBUG_UNWIND_FILE:
	case PD_FEATURE_ETM_BRANCH_LIST:
		return false;
	default:
		return pd_feature_kind_of(number);
	}
}

static enum pd_verdict judge(const struct pd_export *export, unsigned number)
{
	const struct pd_conversion *conversion = &export->conversion;
	struct pd_capture *capture = conversion->capture;
	const struct pd_feature *feature = feature_of(capture, number);
	if (number == PD_FEATURE_COMPRESSED || number == PD_FEATURE_DIR_FORMAT)
		return PD_NOT_NEEDED;
	if (pd_is_redacted(conversion))
		return judge_for_redaction(capture, number);
	if (conversion->query->filter && !can_be_sliced(number))
		return PD_CANNOT_KEEP;
	bool is_kept = feature && !feature->cut;
	if (number == PD_FEATURE_AUXTRACE)
		is_kept = feature || export->auxtraces.count;
	/* perf assumes this feature in a foreign file that has no host name. */
	if (number == PD_FEATURE_BUILD_ID)
		is_kept = feature ||
			  pd_index_types_seen(&capture->index) &
				  pd_type_bit(PD_RECORD_HEADER_BUILD_ID) ||
			  (conversion->big_endian && !feature_of(capture, PD_FEATURE_HOSTNAME));
	return is_kept ? PD_KEEP : PD_CANNOT_KEEP;
}

bool pd_export_chooses_feature(struct pd_export *export, unsigned number)
{
	enum pd_verdict verdict = judge(export, number);
	export->omits_feature[number] =
		verdict == PD_CANNOT_KEEP && feature_of(export->conversion.capture, number);
	return verdict == PD_KEEP;
}

/** A feature that is being written anew. */
struct writing {
	struct pd_export *export;
	const struct pd_conversion *conversion;
	struct pd_encoder enc;
	unsigned number;
	const struct pd_feature *original; /* NULL if the capture has none. */
	pd_buffer buffer;
	struct pd_error damage;
	struct pd_job *job;
};

static struct pd_cursor load_original(struct writing *w)
{
	return pd_feature_load(w->conversion->capture, w->original, &w->buffer, &w->damage);
}

static bool has_file(const struct writing *w, struct pd_bytes name, enum pd_mode mode)
{
	return !w->conversion->query->filter ||
	       pd_slice_has_file(&w->conversion->slice, name, mode);
}

static void put_build_id(struct writing *w, const struct pd_record *record, bool lacks_pid,
			 bool is_in_table)
{
	struct pd_error damage = { 0 };
	struct pd_build_id_entry entry;
	if (!pd_read_build_id(record, lacks_pid, &entry, &damage) ||
	    !has_file(w, entry.name, entry.mode))
		return;
	if (is_in_table && !lacks_pid)
		pd_out_write(w->enc.out, record->bytes.data, record->bytes.size);
	else if (entry.name.size <= PD_MAX_NAME)
		pd_encode_build_id(&w->enc, &entry);
}

static bool put_build_id_record(void *context, const struct pd_record *record, struct pd_error *err)
{
	put_build_id(context, record, false, false);
	return true;
}

/** The table's whole entries, then those that were records. */
static void put_build_ids(struct writing *w)
{
	struct pd_cursor table = load_original(w);
	bool lacks_pids = pd_build_id_table_lacks_pids(table);
	struct pd_record record;
	while (pd_next_build_id_entry(&table, &record))
		put_build_id(w, &record, lacks_pids, true);
	pd_for_each_record(w->conversion->capture, pd_type_bit(PD_RECORD_HEADER_BUILD_ID),
			   put_build_id_record, w, w->job);
}

static void put_redacted_build_ids(struct writing *w)
{
	const struct pd_redaction *redaction = &w->conversion->redaction;
	struct pd_names listed PD_CLEANUP(pd_names_deinit) = { 0 };
	pd_each(move, &redaction->moves) {
		const struct pd_mapped_file *file =
			&redaction->tasks->files.items[move->region->file];
		const struct pd_listed_id *id = pd_recorded_entry(&redaction->ids, file);
		struct pd_alias alias = pd_alias_of_mapping(redaction, move);
		struct pd_bytes name = pd_bytes_of(alias.text);
		/* The kernel's entry lacks the symbol that ends the name of its mapping. */
		if (file->kind == PD_MAPPED_KERNEL)
			name.size = strcspn(alias.text, "]") + 1;
		size_t count = listed.list.count;
		if (id && id->in_table && file->kind != PD_MAPPED_ANONYMOUS &&
		    pd_names_add(&listed, name, &w->job->error) == count)
			pd_encode_build_id(&w->enc, &(struct pd_build_id_entry){
							    file->mode, id->pid, id->id, name });
	}
}

static void put_auxtrace_index(struct writing *w)
{
	const struct pd_feature *feature = w->original;
	bool counted = feature && !feature->cut && feature->extent.size
			       ? feature->extent.size % PD_SECTION_SIZE
			       : !pd_is_simpleperf(w->conversion->capture);
	if (counted)
		pd_encode_uint(&w->enc, 8, w->export->auxtraces.count);
	pd_each(place, &w->export->auxtraces)
		pd_encode_extent(&w->enc, *place);
}

static void put_event_desc(struct writing *w)
{
	pd_encode_event_desc(&w->enc, pd_converted_events(w->conversion));
}

static bool convert(void *converter, const struct pd_record *record, struct pd_error *err)
{
	return pd_is_compressed(record) || pd_convert_record(converter, record);
}

bool pd_export_put_init_map(struct pd_export *export, struct pd_job *job)
{
	struct pd_error damage = { 0 };
	struct pd_converter converter PD_CLEANUP(pd_converter_deinit);
	pd_converter_init(&converter, &export->conversion, &export->made, job);
	converter.before_data = true;
	bool ok = pd_for_each_init_map_record(export->conversion.capture, convert, &converter,
					      &damage, &job->error);
	pd_add_omissions(&export->omissions, &converter.omissions);
	return ok;
}

static void put_init_map(struct writing *w)
{
	pd_export_put_init_map(w->export, w->job);
}

static void put_arch(struct writing *w)
{
	pd_encode_string(&w->enc, pd_bytes_of(pd_public_arch(w->conversion->capture)));
}

static void put_cpu_counts(struct writing *w)
{
	struct pd_cursor cur = load_original(w);
	pd_encode_uint(&w->enc, 4, pd_read_u32(&cur, "available"));
	pd_encode_uint(&w->enc, 4, pd_read_u32(&cur, "online"));
}

static void put_nothing(struct writing *w)
{
}

static void put_sample_time(struct writing *w)
{
	struct pd_time_range times = w->conversion->references.times;
	pd_encode_uint(&w->enc, 8, PD_MIN(times.first, times.last));
	pd_encode_uint(&w->enc, 8, times.last);
}

/** The tracing data ends with the names of whatever processes ran on the machine. */
static void put_tracing_data_without_names(struct writing *w)
{
	struct pd_cursor cur = load_original(w);
	struct pd_bytes all = { cur.next, cur.left };
	struct pd_tracing_data data PD_CLEANUP(pd_tracing_data_deinit) = { 0 };
	pd_read_tracing_data(&cur, &data);
	if (data.cmdlines.size)
		all.size = (size_t)(data.cmdlines.data - all.data) - 8;
	pd_out_write(w->enc.out, all.data, all.size);
	if (data.cmdlines.size)
		pd_encode_uint(&w->enc, 8, 0);
}

static void put_needed_symbols(struct writing *w)
{
	struct pd_cursor cur = load_original(w);
	struct pd_file_entry entry PD_CLEANUP(pd_file_entry_deinit) = { 0 };
	while (pd_keep_going(w->job) && pd_next_file_entry(&cur, w->number, &entry)) {
		enum pd_mode mode = entry.type <= PD_FILE_MODULE ? PD_MODE_KERNEL : PD_MODE_USER;
		if (!has_file(w, entry.path, mode))
			continue;
		pd_encode_uint(&w->enc, 4, entry.stored.size);
		pd_out_write(w->enc.out, entry.stored.data, entry.stored.size);
	}
}

typedef void feature_writer(struct writing *w);

/** No byte of a redacted export is copied. */
static feature_writer *redacting_writer(unsigned number)
{
	switch (number) {
	case PD_FEATURE_BUILD_ID:
		return put_redacted_build_ids;
	case PD_FEATURE_EVENT_DESC:
		return put_event_desc;
	case PD_FEATURE_ARCH:
		return put_arch;
	case PD_FEATURE_NRCPUS:
		return put_cpu_counts;
	default:
		return put_nothing;
	}
}

/** NULL if the feature is copied. */
static feature_writer *writer_for(const struct pd_conversion *conversion, unsigned number)
{
	bool is_slice = conversion->query->filter;
	if (pd_is_redacted(conversion))
		return redacting_writer(number);
	switch (number) {
	case PD_FEATURE_BUILD_ID:
		return put_build_ids;
	case PD_FEATURE_AUXTRACE:
		return put_auxtrace_index;
	case PD_FEATURE_INIT_MAP:
		return put_init_map;
	case PD_FEATURE_EVENT_DESC:
		return conversion->changes_events ? put_event_desc : NULL;
	case PD_FEATURE_SAMPLE_TIME:
		return is_slice ? put_sample_time : NULL;
	case PD_FEATURE_TRACING_DATA:
		return is_slice ? put_tracing_data_without_names : NULL;
	case PD_FEATURE_FILE:
	case PD_FEATURE_FILE2:
		return is_slice ? put_needed_symbols : NULL;
	default:
		return NULL;
	}
}

bool pd_export_plan_feature(struct pd_export *export, unsigned number, struct pd_job *job)
{
	const struct pd_conversion *conversion = &export->conversion;
	const struct pd_feature *original = feature_of(conversion->capture, number);
	feature_writer *write = writer_for(conversion, number);
	if (!write)
		return pd_export_add_copy(export, &original->source, original->extent, &job->error);
	size_t since = export->made.size;
	struct writing w = { export, conversion, pd_export_encoder(export),
			     number, original,	 .job = job };
	write(&w);
	free(w.buffer.items);
	return pd_pass_on_failure(&job->error, &w.damage) && !pd_failed(&job->error) &&
	       pd_export_add_made(export, since, &job->error);
}
