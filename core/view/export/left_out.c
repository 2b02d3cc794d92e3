#include "base/escape.h"
#include "format/features/kinds.h"
#include "rewrite/export/archive.h"
#include "rewrite/export/export.h"
#include "view/export/texts.h"

struct table {
	struct pd_out *out;
	const char *file;
};

static void put_row(const struct table *table, uint64_t count, const char *what,
		    struct pd_bytes name)
{
	if (count == 0)
		return;
	pd_out_printf(table->out, "%s\t%" PRIu64 "\t%s\t", table->file, count, what);
	pd_out_escaped(table->out, name, "");
	pd_out_char(table->out, '\n');
}

static void put_records(const struct table *table, const struct pd_export *export)
{
	struct pd_omissions omissions = export->omissions;
	char room[PD_TYPE_NAME_SIZE];
	/* Types far beyond the known ones are counted together. */
	uint64_t *unknown = pd_omitted_records(&omissions, UINT32_MAX);
	pd_each(type, &export->conversion.capture->index.totals.types) {
		const uint64_t *count = pd_omitted_records(&omissions, type->type);
		if (count != unknown)
			put_row(table, *count, "record",
				pd_bytes_of(pd_record_type_name(type->type, room)));
	}
	put_row(table, *unknown, "record", pd_bytes_of("unknown"));
	put_row(table, omissions.stack_dumps, "outer frames",
		pd_bytes_of("the stack dump could not be unwound to its end"));
	put_row(table, omissions.long_chains, "outer frames",
		pd_bytes_of("the call chain is too long for a record"));
}

static void put_fields(const struct table *table, const struct pd_conversion *conversion)
{
	static const struct {
		uint64_t bits;
		const char *name;
	} fields[] = {
		{ PD_SAMPLE_ADDR, "addr" },
		{ PD_SAMPLE_RAW, "raw" },
		{ PD_SAMPLE_REGS_USER, "regs_user" },
		{ PD_SAMPLE_STACK_USER, "stack_user" },
		{ PD_SAMPLE_WEIGHT | PD_SAMPLE_WEIGHT_STRUCT, "weight" },
		{ PD_SAMPLE_DATA_SRC, "data_src" },
		{ PD_SAMPLE_TRANSACTION, "transaction" },
		{ PD_SAMPLE_REGS_INTR, "regs_intr" },
		{ PD_SAMPLE_PHYS_ADDR, "phys_addr" },
		{ PD_SAMPLE_AUX, "aux" },
		{ PD_SAMPLE_CGROUP, "cgroup" },
		{ PD_SAMPLE_DATA_PAGE_SIZE, "data_page_size" },
		{ PD_SAMPLE_CODE_PAGE_SIZE, "code_page_size" },
		{ ~PD_SAMPLE_KNOWN, "unknown" },
	};
	for (size_t i = 0; i < PD_COUNT(fields); i++) {
		uint64_t events = 0;
		pd_each(event, &conversion->events) {
			uint64_t had =
				conversion->capture->events.list[event->index]->attr.sample_type;
			events += (had & ~event->attr.sample_type & fields[i].bits) != 0;
		}
		put_row(table, events, "sample field", pd_bytes_of(fields[i].name));
	}
}

static bool put_export(struct pd_chunk *chunk, const char *file, enum pd_export_form form)
{
	PD_AUTO_RELEASE const struct pd_export *export =
		pd_export_of(chunk->query, form, chunk->job);
	struct table table = { chunk->out, file };
	char room[PD_TYPE_NAME_SIZE];
	if (!export)
		return false;
	put_records(&table, export);
	put_fields(&table, &export->conversion);
	for (unsigned number = 0; number < PD_FEATURE_COUNT; number++)
		put_row(&table, export->omits_feature[number], "feature",
			pd_bytes_of(pd_feature_name(number, room)));
	return true;
}

static const char *why_omitted(const struct pd_binary *binary)
{
	if (binary->recorded_id.size == 0)
		return "binary without a build ID in the capture";
	return "binary of which no ELF file was found";
}

static bool put_archive(struct pd_chunk *chunk)
{
	PD_AUTO_RELEASE const struct pd_archive *archive = pd_archive_of(chunk->query, chunk->job);
	struct table table = { chunk->out, "binaries.tar" };
	if (!archive)
		return false;
	pd_each(binary, &archive->omitted)
		put_row(&table, 1, why_omitted(*binary), (*binary)->name);
	return true;
}

bool pd_render_left_out(struct pd_chunk *chunk)
{
	pd_out_string(chunk->out, "file\tcount\twhat\twhich\n");
	return put_export(chunk, "perf.data", PD_EXPORT_PLAIN) &&
	       put_export(chunk, "compact.data", PD_EXPORT_COMPACT) &&
	       put_export(chunk, "redacted.data", PD_EXPORT_REDACTED) && put_archive(chunk);
}
