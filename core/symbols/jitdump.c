/* jit-PID.dump: a header, then a record for each function that is loaded or moved. */
#include "base/cursor.h"
#include "base/map.h"
#include "symbols/jit_code.h"

enum {
	MAGIC = 0x4a695444,
	HEADER_SIZE = 40,
	ARCH_TIMESTAMP = 1,
	PREFIX_SIZE = 16,
	CODE_LOAD = 0,
	CODE_MOVE = 1,
	/* A record goes on with the code, which is skipped. */
	MAX_HEAD_SIZE = 56 + PD_MAX_SYMBOL_NAME,
	WINDOW_SIZE = 256 << 10,
	MAX_FUNCTIONS = 1 << 24,
};

struct load {
	uint64_t time;
	size_t number;
	struct pd_table_entry entry;
};

struct reader {
	const struct pd_source *source;
	struct pd_jit_code *code;
	struct pd_error *err; /* For damage, and for any other failure. */
	bool big_endian;
	uint32_t pid;
	pd_buffer window;
	uint64_t window_offset;
	PD_VECTOR(struct load) loads;
	struct pd_map names; /* From a code_index to its place in the table's strings. */
};

/** Offsets only grow. */
static struct pd_cursor cursor_at(struct reader *reader, uint64_t offset)
{
	uint64_t left = reader->source->size - offset;
	size_t size = PD_MIN(left, MAX_HEAD_SIZE);
	if (offset + size > reader->window_offset + reader->window.count) {
		struct pd_extent next = { offset, PD_MIN(left, WINDOW_SIZE) };
		reader->window_offset = offset;
		if (!pd_source_load(reader->source, next, &reader->window, reader->err))
			size = 0;
	}
	const uint8_t *data = size ? reader->window.items + (offset - reader->window_offset) : NULL;
	return pd_cursor_over((struct pd_bytes){ data, size }, offset, reader->big_endian,
			      reader->err);
}

/** Returns its size. */
static uint64_t read_header(struct reader *reader)
{
	struct pd_cursor cur = cursor_at(reader, 0);
	uint32_t magic = pd_read_u32(&cur, "magic");
	cur.big_endian = reader->big_endian = magic != MAGIC;
	if (magic != MAGIC && magic != __builtin_bswap32(MAGIC))
		pd_fail(cur.err, PD_MALFORMED, 0, "this is no jitdump file");
	uint32_t version = pd_read_u32(&cur, "version");
	uint32_t size = pd_read_u32(&cur, "total_size");
	pd_read_bytes(&cur, 8, "elf_mach");
	reader->pid = pd_read_u32(&cur, "pid");
	pd_read_u64(&cur, "timestamp");
	reader->code->counts_cycles = pd_read_u64(&cur, "flags") & ARCH_TIMESTAMP;
	/* The specification once said 2 for the same format. */
	if (version > 2)
		pd_fail(cur.err, PD_UNSUPPORTED, 4, "version %" PRIu32 " is not known", version);
	if (size < HEADER_SIZE || size > reader->source->size)
		pd_fail(cur.err, PD_MALFORMED, 8, "the header cannot have %" PRIu32 " bytes", size);
	return size;
}

static void read_function(struct reader *reader, struct pd_cursor *cur, bool is_move, uint64_t time)
{
	struct pd_table *table = &reader->code->table;
	uint32_t pid = pd_read_u32(cur, "pid");
	pd_read_bytes(cur, is_move ? 20 : 12, is_move ? "old_code_addr" : "vma");
	struct load load = { time, reader->loads.count, { pd_read_u64(cur, "code_addr") } };
	load.entry.size = pd_read_u64(cur, "code_size");
	uint64_t index = pd_read_u64(cur, "code_index");
	if (reader->loads.count == MAX_FUNCTIONS || table->strings.count > PD_MAX_TABLE_STRINGS)
		pd_fail(cur->err, PD_UNSUPPORTED, cur->offset,
			"there are more than %d functions, or 1 GiB of names", MAX_FUNCTIONS);
	/* A forked child may go on writing to its parent's file. */
	if (!pd_cursor_ok(cur) || pid != reader->pid)
		return;
	uint64_t *place = is_move ? pd_map_find(&reader->names, index)
				  : pd_map_add(&reader->names, index, cur->err);
	if (place && !is_move) {
		struct pd_bytes name = pd_read_padded(cur, cur->left, "name");
		*place = table->strings.count;
		if (!pd_append(&table->strings, name.data, name.size, cur->err) ||
		    !pd_append(&table->strings, "", 1, cur->err))
			return;
	}
	if (place && load.entry.size && table->strings.items[*place]) {
		load.entry.name = (uint32_t)*place;
		(void)pd_push(&reader->loads, load, cur->err);
	}
}

/** Returns its size. */
static uint64_t read_record(struct reader *reader, uint64_t offset)
{
	struct pd_cursor cur = cursor_at(reader, offset);
	uint64_t left = reader->source->size - offset;
	/* A writer that maps the file leaves zeros after its last record. */
	if (pd_all_zero((struct pd_bytes){ cur.next, cur.left }))
		return PD_MAX(cur.left, 1);
	uint32_t type = pd_read_u32(&cur, "a record");
	uint32_t size = pd_read_u32(&cur, "a record");
	uint64_t time = pd_read_u64(&cur, "a record");
	if (size < PREFIX_SIZE)
		pd_fail(cur.err, PD_MALFORMED, offset, "a record cannot have %" PRIu32 " bytes",
			size);
	if (size > left)
		pd_fail(cur.err, PD_TRUNCATED, offset,
			"a record needs %" PRIu32 " bytes, %" PRIu64 " left", size, left);
	if (pd_cursor_ok(&cur) && (type == CODE_LOAD || type == CODE_MOVE)) {
		cur.left = PD_MIN(cur.left, size - PREFIX_SIZE);
		read_function(reader, &cur, type == CODE_MOVE, time);
	}
	return size;
}

static int compare_loads(const void *left, const void *right)
{
	const struct load *a = left;
	const struct load *b = right;
	return PD_ORDER(a->time, b->time) ?: PD_ORDER(a->number, b->number);
}

bool pd_read_jitdump(struct pd_jit_code *code, const struct pd_source *source, struct pd_job *job)
{
	struct pd_error *damage = &code->damage;
	struct reader reader = { source, code, damage };
	struct pd_error *err = &job->error;
	for (uint64_t offset = read_header(&reader);
	     offset < source->size && !pd_failed(damage) && pd_keep_going(job);)
		offset += read_record(&reader, offset);
	bool ok = pd_pass_on_failure(err, damage) && !pd_failed(err);
	/* Threads take the time before they get their turn to write. */
	pd_sort(&reader.loads, compare_loads);
	pd_each(load, &reader.loads)
		ok = ok && pd_push(&code->table.entries, load->entry, err) &&
		     pd_push(&code->times, load->time, err);
	free(reader.loads.items);
	free(reader.window.items);
	pd_map_deinit(&reader.names);
	return ok && pd_jit_code_seal(code, err);
}
