#include "etm/unit.h"

#define MAGIC_V3 UINT64_C(0x3030303030303030)
#define MAGIC_V4 UINT64_C(0x4040404040404040)
#define MAGIC_ETE UINT64_C(0x5050505050505050)

enum {
	NEWEST_HEADER = 2,
	MAX_SPECULATION = 1024
};

static uint32_t bits(const struct pd_etm_unit *unit, size_t which, unsigned first, unsigned width)
{
	return (uint32_t)pd_bit_field(unit->registers[which], first, width, false);
}

static void interpret_v3(struct pd_etm_unit *unit)
{
	bool is_ptm = bits(unit, PD_ETMIDR, 8, 4) == 3;
	unit->protocol = is_ptm ? PD_ETM_PTM : PD_ETM_V3;
	unit->unsupported = is_ptm ? "the PTM protocol" : "the ETMv3 protocol";
}

static void interpret_v4(struct pd_etm_unit *unit)
{
	if (unit->protocol == PD_ETM_ETE)
		unit->version = 0x50 | bits(unit, PD_TRCDEVARCH, 16, 4);
	else
		unit->version = 0x40 | bits(unit, PD_TRCIDR1, 4, 4);
	unit->context_id_size = bits(unit, PD_TRCIDR2, 5, 5) == 4 ? 4 : 0;
	uint32_t vmid_size = bits(unit, PD_TRCIDR2, 10, 5);
	bool wide_vmid = unit->version > 0x40 && (vmid_size == 2 || vmid_size == 4);
	unit->vmid_size = vmid_size == 1 || wide_vmid ? vmid_size : 0;
	unit->max_speculation = unit->registers[PD_TRCIDR8];
	/* CONFIGR has CID in bit 6, VMID in 7, and in 15 that the VMID is CONTEXTIDR_EL2. */
	unit->thread_in_vmid =
		bits(unit, PD_TRCCONFIGR, 15, 1) || bits(unit, PD_TRCCONFIGR, 6, 2) == 2;
	unit->return_stack = bits(unit, PD_TRCCONFIGR, 12, 1);
	unit->waits_have_atoms = unit->version >= 0x43 && bits(unit, PD_TRCIDR2, 31, 1);
	unit->counts_commit = !(bits(unit, PD_TRCIDR0, 29, 1) && bits(unit, PD_TRCIDR0, 7, 1));
	unit->has_q = bits(unit, PD_TRCCONFIGR, 13, 2) && bits(unit, PD_TRCIDR0, 15, 2);
	unit->needs_opencsd = unit->max_speculation || unit->has_q;
	if (bits(unit, PD_TRCCONFIGR, 1, 2) || bits(unit, PD_TRCCONFIGR, 16, 2))
		unit->unsupported = "tracing of loads, stores or data";
	else if (bits(unit, PD_TRCCONFIGR, 8, 3))
		unit->unsupported = "tracing of conditional instructions";
	else if (unit->max_speculation > MAX_SPECULATION)
		unit->unsupported = "speculation this deep";
}

static bool read_unit(struct pd_cursor *cur, uint64_t header_version, struct pd_etm_unit *unit)
{
	uint64_t offset = cur->offset;
	uint64_t magic = pd_read_u64(cur, "a trace unit's magic");
	unit->cpu = (uint32_t)pd_read_u64(cur, "a trace unit's CPU");
	if (magic == MAGIC_V3) {
		unit->register_count = PD_ETMIDR + 1;
	} else if (magic == MAGIC_V4) {
		unit->protocol = PD_ETM_V4;
		unit->register_count = PD_TRCAUTHSTATUS + 1;
	} else if (magic == MAGIC_ETE) {
		unit->protocol = PD_ETM_ETE;
		unit->register_count = PD_TRCDEVARCH + 1;
	} else {
		return pd_fail(cur->err, PD_UNSUPPORTED, offset,
			       "a trace unit has the unknown magic 0x%" PRIx64, magic);
	}
	uint64_t count = unit->register_count;
	if (header_version > 0)
		count = pd_read_u64(cur, "a trace unit's register count");
	struct pd_words words = pd_read_words(cur, count, "a trace unit's registers");
	if (words.count < unit->register_count)
		return pd_fail(cur->err, PD_MALFORMED, offset,
			       "a trace unit has %zu of its %zu registers", words.count,
			       unit->register_count);
	for (size_t i = 0; i < unit->register_count; i++)
		unit->registers[i] = (uint32_t)pd_word(words, i);
	unit->trace_id = bits(unit, PD_TRCTRACEIDR, 0, 7);
	if (magic == MAGIC_V3)
		interpret_v3(unit);
	else
		interpret_v4(unit);
	return true;
}

bool pd_etm_read_header(const struct pd_aux_info *info, bool big_endian,
			struct pd_etm_header *header, struct pd_error *err)
{
	struct pd_bytes words = { info->words.items, info->words.count };
	struct pd_cursor cur = pd_cursor_over(words, info->offset, big_endian, err);
	header->version = pd_read_u64(&cur, "the ETM header's version");
	uint32_t count = (uint32_t)pd_read_u64(&cur, "the ETM header's CPU count");
	header->snapshot = pd_read_u64(&cur, "the ETM header's snapshot flag");
	if (header->version > NEWEST_HEADER)
		return pd_fail(err, PD_UNSUPPORTED, info->offset,
			       "the ETM header has the unknown version %" PRIu64, header->version);
	if (count == 0)
		return pd_fail(err, PD_MALFORMED, info->offset, "the ETM header names no CPU");
	for (uint32_t i = 0; i < count; i++) {
		struct pd_etm_unit unit = { 0 };
		if (!read_unit(&cur, header->version, &unit) || !pd_push(&header->units, unit, err))
			return false;
	}
	return true;
}
