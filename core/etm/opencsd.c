#include "etm/opencsd.h"

#include <opencsd/c_api/opencsd_c_api.h>

enum {
	TRACE_ID = 0x10, /* Each tree has one source, since its memory cache ignores the ID. */
	/* OpenCSD queues packets until one commits them; garbage may never do so. */
	MAX_QUEUED_PACKETS = 1 << 16,
};

/* OpenCSD keeps lists of its trees and their parts without a lock, so this one must be global. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

struct pd_opencsd {
	dcd_tree_handle_t tree;
	struct pd_etm_code *code;
	pd_etm_element_visitor *visit;
	void *visit_context;
	struct pd_etm_context context;
	struct pd_etm_owner owner;
	uint64_t offset; /* Of the packet that is being fed. */
	bool synced;
	size_t queued;
	size_t code_read; /* Since the last packet or element. */
};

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
	/* It reads four bytes even for a T32 instruction of two, which may be the last. */
	if (size == 2 && wanted >= 4) {
		memset(out + size, 0, 2);
		size = 4;
	}
	opencsd->code_read += size;
	return size;
}

static void take_context(struct pd_opencsd *opencsd, const ocsd_pe_context *from)
{
	struct pd_etm_context *context = &opencsd->context;
	context->known = true;
	context->level = from->exception_level & 3;
	context->is_64_bit = from->bits64;
	context->non_secure = from->security_level != ocsd_sec_secure;
	if (from->ctxt_id_valid)
		context->context_id = from->context_id;
	if (from->vmid_valid)
		context->vmid = from->vmid;
	context->has_context_id |= from->ctxt_id_valid;
	context->has_vmid |= from->vmid_valid;
	opencsd->owner = pd_etm_owner_of(opencsd->code, context);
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

static void take_range(const ocsd_generic_trace_elem *from, struct pd_etm_element *element)
{
	element->pc = from->st_addr | (from->isa == ocsd_isa_thumb2);
	element->size = (uint32_t)(from->en_addr - from->st_addr);
	element->value = from->num_instr_range;
	element->last_size = from->last_instr_sz;
	element->last_kind = last_kind(from);
	element->indirect = from->last_i_type == OCSD_INSTR_BR_INDIRECT;
	element->taken = from->last_instr_exec && element->last_kind >= PD_INSTRUCTION_JUMP;
}

/** False for an element that only tells of OpenCSD's own state. */
static bool translate(struct pd_opencsd *opencsd, const ocsd_generic_trace_elem *from,
		      struct pd_etm_element *element)
{
	switch (from->elem_type) {
	case OCSD_GEN_TRC_ELEM_TRACE_ON:
		element->type = PD_ELEMENT_TRACE_ON;
		return true;
	case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
		element->type = PD_ELEMENT_CONTEXT;
		take_context(opencsd, &from->context);
		return true;
	case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
		element->type = PD_ELEMENT_RANGE;
		take_range(from, element);
		return true;
	case OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH:
		element->type = PD_ELEMENT_RANGE_WITHOUT_PATH;
		take_range(from, element);
		return true;
	case OCSD_GEN_TRC_ELEM_ADDR_NACC:
		element->type = PD_ELEMENT_NO_CODE;
		element->pc = from->st_addr;
		return true;
	case OCSD_GEN_TRC_ELEM_EXCEPTION:
		element->type = PD_ELEMENT_EXCEPTION;
		element->pc = from->en_addr;
		element->value = from->exception_number;
		element->at_target = from->excep_ret_addr_br_tgt;
		return true;
	case OCSD_GEN_TRC_ELEM_EXCEPTION_RET:
		element->type = PD_ELEMENT_EXCEPTION_RETURN;
		return true;
	case OCSD_GEN_TRC_ELEM_TIMESTAMP:
		element->type = PD_ELEMENT_TIMESTAMP;
		element->value = from->timestamp;
		return true;
	case OCSD_GEN_TRC_ELEM_SYNC_MARKER:
		element->type = PD_ELEMENT_TIMESTAMP_MARKER;
		return true;
	case OCSD_GEN_TRC_ELEM_CYCLE_COUNT:
		element->type = PD_ELEMENT_CYCLE_COUNT;
		element->value = from->cycle_count;
		return true;
	case OCSD_GEN_TRC_ELEM_EVENT:
		element->type = PD_ELEMENT_EVENT;
		element->value = from->trace_event.ev_number;
		return true;
	case OCSD_GEN_TRC_ELEM_MEMTRANS:
		element->type = PD_ELEMENT_TRANSACTION;
		element->value = from->mem_trans;
		return true;
	default:
		return false;
	}
}

static ocsd_datapath_resp_t take_element(const void *context, const ocsd_trc_index_t index,
					 const uint8_t id, const ocsd_generic_trace_elem *from)
{
	struct pd_opencsd *opencsd = (struct pd_opencsd *)context;
	/* The index has only 32 bits, but is never far behind. */
	struct pd_etm_element element = {
		.offset = opencsd->offset - (uint32_t)(opencsd->offset - index),
		.context = &opencsd->context,
	};
	opencsd->queued = 0;
	opencsd->code_read = 0;
	if (translate(opencsd, from, &element))
		opencsd->visit(opencsd->visit_context, &element);
	return OCSD_RESP_CONT;
}

/** ETE is set up as an ETMv4 of version 5, which every release of OpenCSD decodes alike. */
static bool build_tree(struct pd_opencsd *opencsd, const struct pd_etm_unit *unit)
{
	const uint32_t *registers = unit->registers;
	ocsd_etmv4_cfg config = {
		.reg_idr0 = registers[PD_TRCIDR0],
		.reg_idr1 = (registers[PD_TRCIDR1] & ~0xff0u) | (uint32_t)unit->version << 4,
		.reg_idr2 = registers[PD_TRCIDR2],
		.reg_idr8 = registers[PD_TRCIDR8],
		.reg_configr = registers[PD_TRCCONFIGR],
		.reg_traceidr = TRACE_ID,
		.arch_ver = ARCH_AA64,
		.core_prof = profile_CortexA,
	};
	unsigned char id;
	/* The error log is global too, and decoders write to it unless it is told to keep nothing.
	 */
	static bool silenced;
	silenced = silenced || ocsd_def_errlog_init(OCSD_ERR_SEV_NONE, 0) == OCSD_OK;
	dcd_tree_handle_t tree = ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
	opencsd->tree = tree;
	return silenced && tree &&
	       ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV4I, OCSD_CREATE_FLG_FULL_DECODER,
				      &config, &id) == OCSD_OK &&
	       ocsd_dt_set_gen_elem_outfn(tree, take_element, opencsd) == OCSD_OK &&
	       ocsd_dt_add_callback_mem_acc(tree, 0, UINT64_MAX, OCSD_MEM_SPACE_ANY, read_code,
					    opencsd) == OCSD_OK;
}

struct pd_opencsd *pd_opencsd_create(struct pd_etm_code *code, pd_etm_element_visitor *visit,
				     void *context)
{
	struct pd_error *err = &code->job->error;
	struct pd_opencsd *opencsd = pd_allocate(1, sizeof(*opencsd), err);
	if (!opencsd)
		return NULL;
	*opencsd = (struct pd_opencsd){ .code = code, .visit = visit, .visit_context = context };
	opencsd->owner = pd_etm_owner_of(code, &opencsd->context);
	pthread_mutex_lock(&library_lock);
	bool built = build_tree(opencsd, code->run->unit);
	pthread_mutex_unlock(&library_lock);
	if (built)
		return opencsd;
	pd_opencsd_destroy(opencsd);
	pd_fail(err, PD_UNSUPPORTED, PD_NO_OFFSET, "OpenCSD cannot make a decoder for CPU %" PRIu32,
		code->run->unit->cpu);
	return NULL;
}

void pd_opencsd_destroy(struct pd_opencsd *opencsd)
{
	if (opencsd && opencsd->tree) {
		pthread_mutex_lock(&library_lock);
		ocsd_destroy_dcd_tree(opencsd->tree);
		pthread_mutex_unlock(&library_lock);
	}
	free(opencsd);
}

static bool process(struct pd_opencsd *opencsd, ocsd_datapath_op_t operation, struct pd_bytes bytes)
{
	uint32_t used = 0;
	opencsd->code_read = 0;
	ocsd_datapath_resp_t response =
		ocsd_dt_process_data(opencsd->tree, operation, (ocsd_trc_index_t)opencsd->offset,
				     (uint32_t)bytes.size, bytes.data, &used);
	return OCSD_DATA_RESP_IS_CONT(response) && used == bytes.size;
}

static void announce(struct pd_opencsd *opencsd, enum pd_etm_element_type type, uint64_t value)
{
	struct pd_etm_element element = { type, opencsd->offset, &opencsd->context,
					  .value = value };
	opencsd->visit(opencsd->visit_context, &element);
}

static void reset(struct pd_opencsd *opencsd)
{
	if (opencsd->synced)
		process(opencsd, OCSD_OP_RESET, (struct pd_bytes){ 0 });
	opencsd->synced = false;
	opencsd->queued = 0;
	opencsd->context = (struct pd_etm_context){ 0 };
}

/** Our parser may have found a synchronisation point whose ASYNC is damaged, so we supply one. */
static void synchronise(struct pd_opencsd *opencsd)
{
	static const uint8_t async[12] = { [11] = 0x80 };
	opencsd->synced = process(opencsd, OCSD_OP_DATA, (struct pd_bytes){ async, sizeof(async) });
}

void pd_opencsd_feed(struct pd_opencsd *opencsd, const struct pd_etm_packet *packet)
{
	enum pd_etm_gap gap = packet->gap;
	opencsd->offset = packet->offset;
	if (packet->type == PD_PACKET_TRACE_INFO && !opencsd->synced)
		synchronise(opencsd);
	if (packet->type == PD_PACKET_END && opencsd->synced)
		process(opencsd, OCSD_OP_EOT, (struct pd_bytes){ 0 });
	if (gap || packet->type == PD_PACKET_UNSYNCED || packet->type == PD_PACKET_END) {
		reset(opencsd);
	} else if (opencsd->synced && (!process(opencsd, OCSD_OP_DATA, packet->bytes) ||
				       ++opencsd->queued > MAX_QUEUED_PACKETS)) {
		gap = PD_GAP_BAD_PACKET;
		reset(opencsd);
	}
	if (gap)
		announce(opencsd, PD_ELEMENT_GAP, gap);
	if (packet->type == PD_PACKET_END)
		announce(opencsd, PD_ELEMENT_END, 0);
}
