/*
 * OpenCSD never sees a capture's bytes. Release 1.3.3 uses freed memory when its return stack runs
 * empty, when a mispredicted atom has an address after it, and when a Q packet has none. So it is
 * set up as one plain ETE unit, and is given packets that are made here.
 */
#include "etm/opencsd.h"

#include "etm/opencsd_library.h"

/* OpenCSD keeps lists of its trees and their parts without a lock, so this one must be global. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;
static struct pd_opencsd_library ocsd;

/*
 * Each tree that is made leaks a little of OpenCSD's, so none is ever destroyed, as those that
 * overflow a pd_object_pool would be. They wait here, by waits_have_atoms.
 */
static struct pd_opencsd *idle[2];

struct pd_opencsd {
	/* It has one source, since its memory cache ignores the trace ID. */
	dcd_tree_handle_t tree;
	struct pd_etm_code *code;
	pd_etm_element_visitor *visit;
	void *visit_context;
	struct pd_etm_owner owner;
	/* It would queue these until the next atom, without limit; so only the last is sent. */
	bool owner_is_due;
	bool pc_is_due;
	uint64_t pc;
	size_t code_read; /* For the packet at hand. */
	bool rejected;
	struct pd_opencsd **home;
	struct pd_opencsd *next_idle;
};

/** It would run through the branches of Armv9.5 and later, so it gets older ones that go alike. */
static void replace_new_branches(uint8_t *code, size_t size)
{
	const uint32_t cbz = 0x34000000;
	const uint32_t ret = 0xd65f03c0;
	for (uint8_t *at = code; at + 4 <= code + size; at += 4) {
		uint32_t word = (uint32_t)pd_load(at, 4, false);
		if ((word & 0x7e000000) == 0x74000000) {
			uint64_t target =
				pd_decode_instruction((struct pd_bytes){ at, 4 }, 0, true).target;
			pd_store(at, 4, false, cbz | (target >> 2 & 0x7ffff) << 5);
		} else if ((word & 0xffc0001f) == 0x5500001f || (word & 0xfffffbe0) == 0xd65f0be0) {
			pd_store(at, 4, false, ret);
		}
	}
}

static uint32_t read_code(const void *context, const ocsd_vaddr_t address,
			  const ocsd_mem_space_acc_t space, const uint32_t wanted, uint8_t *out)
{
	struct pd_opencsd *opencsd = (struct pd_opencsd *)context;
	/* A garbled exception would have it walk to the end of the binary. */
	if (opencsd->code_read > PD_ETM_MAX_BLOCK_SIZE)
		return 0;
	const struct pd_etm_window *window =
		pd_etm_window_at(opencsd->code, opencsd->owner, address);
	struct pd_bytes code = { 0 };
	if (window)
		code = pd_etm_code_at(opencsd->code, window, address);
	uint32_t size = (uint32_t)PD_MIN(code.size, wanted);
	if (size)
		memcpy(out, code.data, size);
	if (opencsd->owner.is_64_bit)
		replace_new_branches(out, size);
	/* It reads four bytes even for a T32 instruction of two, which may be the last. */
	if (size == 2 && wanted >= 4) {
		memset(out + size, 0, 2);
		size = 4;
	}
	opencsd->code_read += size;
	return size;
}

static enum pd_instruction_kind last_kind(const ocsd_generic_trace_elem *from)
{
	if (from->last_i_type == OCSD_INSTR_OTHER)
		return PD_INSTRUCTION_PLAIN;
	if (from->last_i_type == OCSD_INSTR_WFI_WFE)
		return PD_INSTRUCTION_WAIT;
	if (from->last_i_type != OCSD_INSTR_BR && from->last_i_type != OCSD_INSTR_BR_INDIRECT)
		return PD_INSTRUCTION_BARRIER;
	if (from->last_i_subtype == OCSD_S_INSTR_BR_LINK)
		return PD_INSTRUCTION_CALL;
	return from->last_i_subtype == OCSD_S_INSTR_NONE ? PD_INSTRUCTION_JUMP
							 : PD_INSTRUCTION_RETURN;
}

static ocsd_datapath_resp_t take_element(const void *context, const ocsd_trc_index_t index,
					 const uint8_t id, const ocsd_generic_trace_elem *from)
{
	struct pd_opencsd *opencsd = (struct pd_opencsd *)context;
	struct pd_etm_element element = { PD_ELEMENT_NO_CODE, .pc = from->st_addr };
	if (from->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE) {
		element.type = PD_ELEMENT_RANGE;
		element.pc |= from->isa == ocsd_isa_thumb2;
		element.size = (uint32_t)(from->en_addr - from->st_addr);
		element.value = from->num_instr_range;
		element.last_size = from->last_instr_sz;
		element.last_kind = last_kind(from);
		element.indirect = from->last_i_type == OCSD_INSTR_BR_INDIRECT;
		element.taken = from->last_instr_exec && element.last_kind >= PD_INSTRUCTION_JUMP;
	} else if (from->elem_type == OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH) {
		element.type = PD_ELEMENT_RANGE_WITHOUT_PATH;
		element.value = from->num_instr_range;
	} else if (from->elem_type != OCSD_GEN_TRC_ELEM_ADDR_NACC) {
		return OCSD_RESP_CONT;
	}
	opencsd->visit(opencsd->visit_context, &element);
	return OCSD_RESP_CONT;
}

static void send(struct pd_opencsd *opencsd, const uint8_t *bytes, size_t size)
{
	uint32_t used = 0;
	opencsd->code_read = 0;
	opencsd->rejected = opencsd->rejected ||
			    ocsd.dt_process_data(opencsd->tree, OCSD_OP_DATA, 0, (uint32_t)size,
						 bytes, &used) != OCSD_RESP_CONT ||
			    used != size;
}

static void restart(struct pd_opencsd *opencsd)
{
	static const uint8_t async_and_info[] = { [11] = 0x80, 0x01, 0x01, 0x00 };
	opencsd->rejected = false;
	ocsd.dt_process_data(opencsd->tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
	send(opencsd, async_and_info, sizeof(async_and_info));
}

/** An address's eight bytes in the long form. Returns 1 for T32, to add to a header. */
static uint8_t spell_address(const struct pd_opencsd *opencsd, uint64_t pc, uint8_t *bytes)
{
	bool thumb = pc & 1 && !opencsd->owner.is_64_bit;
	pd_store(bytes, 8, false, opencsd->owner.is_64_bit ? pc : (uint32_t)pc);
	bytes[0] = pc >> (thumb ? 1 : 2) & 0x7f;
	if (!thumb)
		bytes[1] = pc >> 9 & 0x7f;
	return thumb;
}

static void send_address(struct pd_opencsd *opencsd, uint8_t header, uint64_t pc)
{
	uint8_t bytes[9];
	bytes[0] = header + spell_address(opencsd, pc, bytes + 1);
	send(opencsd, bytes, sizeof(bytes));
}

enum {
	TARGET_ADDRESS = 0x9d,
	SOURCE_ADDRESS = 0xb8,
};

static void catch_up(struct pd_opencsd *opencsd)
{
	/* A context packet also empties the memory cache. */
	uint8_t context[] = { 0x81, opencsd->owner.is_64_bit ? 0x30 : 0x20 };
	if (opencsd->owner_is_due)
		send(opencsd, context, sizeof(context));
	if (opencsd->pc_is_due)
		send_address(opencsd, TARGET_ADDRESS, opencsd->pc);
	opencsd->owner_is_due = false;
	opencsd->pc_is_due = false;
}

void pd_opencsd_set_owner(struct pd_opencsd *opencsd, struct pd_etm_owner owner)
{
	opencsd->owner = owner;
	opencsd->owner_is_due = true;
}

void pd_opencsd_go_to(struct pd_opencsd *opencsd, uint64_t pc)
{
	opencsd->pc = pc;
	opencsd->pc_is_due = true;
}

void pd_opencsd_atom(struct pd_opencsd *opencsd, bool taken)
{
	catch_up(opencsd);
	send(opencsd, (const uint8_t[]){ 0xf6 + taken }, 1);
}

void pd_opencsd_source(struct pd_opencsd *opencsd, uint64_t pc)
{
	catch_up(opencsd);
	send_address(opencsd, SOURCE_ADDRESS, pc);
}

void pd_opencsd_exception(struct pd_opencsd *opencsd, uint64_t pc)
{
	catch_up(opencsd);
	send(opencsd, (const uint8_t[]){ 0x06, 0x05 }, 2);
	send_address(opencsd, TARGET_ADDRESS, pc);
}

void pd_opencsd_q(struct pd_opencsd *opencsd, uint32_t count, uint64_t pc)
{
	/* The form with 32 bits of the address, and then five bytes of count. */
	uint8_t bytes[10];
	bytes[0] = 0xaa + spell_address(opencsd, pc, bytes + 1);
	for (size_t i = 5; i < sizeof(bytes); i++, count >>= 7)
		bytes[i] = (count & 0x7f) | (i + 1 < sizeof(bytes)) << 7;
	catch_up(opencsd);
	send(opencsd, bytes, sizeof(bytes));
}

bool pd_opencsd_recover(struct pd_opencsd *opencsd)
{
	bool rejected = opencsd->rejected;
	if (rejected)
		restart(opencsd);
	return rejected;
}

static bool build_tree(struct pd_opencsd *opencsd, const struct pd_etm_unit *unit)
{
	ocsd_etmv4_cfg config = {
		.reg_idr0 = 0x28018ea1, /* Has Q packets. */
		.reg_idr1 = 0x4100f500, /* ETE as ETMv4's version 5, which all releases decode. */
		.reg_idr2 = 0x1088 | (uint32_t)unit->waits_have_atoms << 31,
		.reg_configr = 0x6000, /* Uses Q packets. */
		.reg_traceidr = 0x10,
		.arch_ver = ARCH_AA64,
		.core_prof = profile_CortexA,
	};
	unsigned char id;
	/* The error log is global too, and decoders write to it unless it keeps nothing. */
	static bool silenced;
	silenced = silenced || ocsd.def_errlog_init(OCSD_ERR_SEV_NONE, 0) == OCSD_OK;
	dcd_tree_handle_t tree = ocsd.create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
	opencsd->tree = tree;
	return silenced && tree &&
	       ocsd.dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV4I, OCSD_CREATE_FLG_FULL_DECODER,
				      &config, &id) == OCSD_OK &&
	       ocsd.dt_set_gen_elem_outfn(tree, take_element, opencsd) == OCSD_OK &&
	       ocsd.dt_add_callback_mem_acc(tree, 0, UINT64_MAX, OCSD_MEM_SPACE_ANY, read_code,
					    opencsd) == OCSD_OK;
}

/** Under the lock. */
static struct pd_opencsd *make(const struct pd_etm_unit *unit, struct pd_error *err)
{
	if (!ocsd.create_dcd_tree && !pd_load_opencsd(&ocsd, err))
		return NULL;
	struct pd_opencsd *opencsd = pd_allocate(1, sizeof(*opencsd), err);
	if (!opencsd || build_tree(opencsd, unit))
		return opencsd;
	if (opencsd->tree)
		ocsd.destroy_dcd_tree(opencsd->tree);
	free(opencsd);
	pd_fail(err, PD_UNSUPPORTED, PD_NO_OFFSET, "OpenCSD cannot make a decoder for ETE");
	return NULL;
}

struct pd_opencsd *pd_opencsd_create(struct pd_etm_code *code, pd_etm_element_visitor *visit,
				     void *context)
{
	struct pd_opencsd **home = &idle[code->run->unit->waits_have_atoms];
	pthread_mutex_lock(&library_lock);
	struct pd_opencsd *opencsd = *home ?: make(code->run->unit, &code->job->error);
	if (opencsd)
		*home = opencsd->next_idle;
	pthread_mutex_unlock(&library_lock);
	if (!opencsd)
		return NULL;
	*opencsd = (struct pd_opencsd){ opencsd->tree, code, visit, context, .home = home };
	restart(opencsd);
	return opencsd;
}

void pd_opencsd_destroy(struct pd_opencsd *opencsd)
{
	pthread_mutex_lock(&library_lock);
	opencsd->next_idle = *opencsd->home;
	*opencsd->home = opencsd;
	pthread_mutex_unlock(&library_lock);
}
