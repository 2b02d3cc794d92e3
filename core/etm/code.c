#include "etm/code.h"

#include <elf.h>

/* Some 12 MB of blocks and their tables. */
enum {
	MAX_BLOCKS = 80 << 10,
	MAX_WINDOWS = 8 << 10,
	MAX_LINE_BYTES = 16 << 20,
};

bool pd_etm_code_open(struct pd_etm_code *code, struct pd_capture *capture,
		      const struct pd_etm_run *run, struct pd_job *job)
{
	code->tasks = code->tasks ?: pd_tasks_of(capture, job);
	if (code->tasks && !code->binaries)
		code->binaries = pd_binaries_of(capture, job);
	if (!code->binaries)
		return false;
	code->run = run;
	code->job = job;
	code->epoch =
		pd_epoch_of(code->tasks, run->stretch.span.time, run->stretch.span.record_number);
	code->owner = (struct pd_etm_owner){ 0 };
	memset(code->recent, 0, sizeof(code->recent));
	return true;
}

static const struct pd_process *process_of_thread(const struct pd_etm_code *code, int32_t tid)
{
	const struct pd_thread *thread = pd_thread_at(code->tasks, tid, code->epoch);
	return thread ? thread->process : pd_process_at(code->tasks, tid, code->epoch);
}

struct pd_etm_owner pd_etm_owner_of(const struct pd_etm_code *code,
				    const struct pd_etm_context *context)
{
	const struct pd_etm_run *run = code->run;
	bool in_vmid = run->unit->thread_in_vmid;
	struct pd_etm_owner owner = { run->tid, PD_MODE_USER, context->is_64_bit };
	/* A thread's own buffer knows better than an ID from outside its PID namespace. */
	bool trusted = !(run->stretch.span.buffer & PD_AUX_PER_THREAD);
	int32_t tid = (int32_t)(in_vmid ? context->vmid : context->context_id);
	if ((in_vmid ? context->has_vmid : context->has_context_id) &&
	    (trusted || process_of_thread(code, tid)))
		owner.tid = tid;
	if (context->level > 0)
		owner.mode = in_vmid && context->level == 1 ? PD_MODE_GUEST_KERNEL : PD_MODE_KERNEL;
	return owner;
}

static const struct pd_process *process_of(struct pd_etm_code *code, struct pd_etm_owner owner)
{
	if (owner.mode != PD_MODE_USER)
		return owner.mode == PD_MODE_KERNEL ? &code->tasks->kernel
						    : &code->tasks->guest_kernel;
	if (code->owner.mode != PD_MODE_USER || code->owner.tid != owner.tid) {
		code->owner = owner;
		code->process = process_of_thread(code, owner.tid);
	}
	return code->process;
}

static struct pd_mapped_range locate(const struct pd_etm_code *code,
				     const struct pd_process *process, uint64_t address)
{
	if (!process)
		return (struct pd_mapped_range){ .last_address = UINT64_MAX };
	return pd_locate(process, address, code->epoch);
}

const struct pd_region *pd_etm_region_at(struct pd_etm_code *code, struct pd_etm_owner owner,
					 uint64_t address)
{
	return locate(code, process_of(code, owner), address).region;
}

static enum pd_etm_gap judge(const struct pd_etm_window *window)
{
	const struct pd_binary *binary = window->binary;
	if (!binary)
		return PD_GAP_UNMAPPED;
	if (binary->status == PD_BINARY_MISMATCH || binary->status == PD_BINARY_STALE)
		return PD_GAP_WRONG_BINARY;
	if (!binary->has_code)
		return PD_GAP_MISSING_BINARY;
	/* With no build ID to check, the host's own file of that name may have been found. */
	bool fits = binary->machine == (window->is_64_bit ? EM_AARCH64 : EM_ARM);
	return fits ? PD_GAP_NONE : PD_GAP_WRONG_BINARY;
}

static struct pd_etm_window *find_window(struct pd_etm_code *code, struct pd_mapped_range location,
					 bool is_64_bit)
{
	struct pd_error *err = &code->job->error;
	const struct pd_etm_unit *unit = code->run->unit;
	uint64_t words[] = { (uintptr_t)location.region, location.first_address,
			     location.last_address,
			     4u * is_64_bit + 2u * unit->return_stack + unit->waits_have_atoms };
	struct pd_bytes key = { (const uint8_t *)words, sizeof(words) };
	size_t number = pd_names_find(&code->window_keys, key);
	if (number != PD_NO_NAME)
		return code->windows.items[number];
	struct pd_etm_window *window = pd_arena_allocate(&code->arena, sizeof(*window), err);
	if (!window)
		return NULL;
	*window = (struct pd_etm_window){ location.region, NULL, location.first_address,
					  location.last_address, is_64_bit };
	if (location.region)
		window->binary = pd_binary_of(code->binaries, location.region->file, code->job);
	window->gap = judge(window);
	if (pd_failed(err) || !pd_reserve(&code->windows, code->windows.count + 1, err) ||
	    pd_names_add(&code->window_keys, key, err) == PD_NO_NAME)
		return NULL;
	code->windows.items[code->windows.count++] = window;
	return window;
}

struct pd_etm_window *pd_etm_window_at(struct pd_etm_code *code, struct pd_etm_owner owner,
				       uint64_t address)
{
	const struct pd_process *process = process_of(code, owner);
	for (size_t i = 0; i < PD_ETM_RECENT_WINDOWS; i++) {
		struct pd_etm_window *window = code->recent[i].window;
		if (window && address - window->first <= window->last - window->first &&
		    code->recent[i].process == process && window->is_64_bit == owner.is_64_bit)
			return window;
	}
	size_t slot = code->replaced++ % PD_ETM_RECENT_WINDOWS;
	code->recent[slot].process = process;
	code->recent[slot].window =
		find_window(code, locate(code, process, address), owner.is_64_bit);
	return code->recent[slot].window;
}

struct pd_bytes pd_etm_code_at(struct pd_etm_code *code, const struct pd_etm_window *window,
			       uint64_t address)
{
	const struct pd_region *region = window->region;
	struct pd_bytes bytes = { 0 };
	if (window->gap || address < region->start || address > region->last ||
	    !pd_code_at(code->binaries, region, address, &bytes, code->job))
		return (struct pd_bytes){ 0 };
	if (bytes.size > region->last - address)
		bytes.size = region->last - address + 1;
	return bytes;
}

static bool has_atom(const struct pd_etm_code *code, enum pd_instruction_kind kind)
{
	return kind > PD_INSTRUCTION_WAIT ||
	       (kind == PD_INSTRUCTION_WAIT && code->run->unit->waits_have_atoms);
}

/** Reads instructions until they make up `size` bytes; or with 0, until one has an atom. */
static void measure(struct pd_etm_code *code, struct pd_etm_block *block, uint32_t size)
{
	const struct pd_etm_window *window = block->window;
	struct pd_bytes bytes = { 0 };
	while (block->size < PD_ETM_MAX_BLOCK_SIZE) {
		uint64_t pc = block->pc + block->size;
		if (bytes.size < 4)
			bytes = pd_etm_code_at(code, window, pd_etm_address(pc));
		struct pd_instruction instruction =
			pd_decode_instruction(bytes, pc, window->is_64_bit);
		if (instruction.size == 0)
			break;
		bytes = (struct pd_bytes){ bytes.data + instruction.size,
					   bytes.size - instruction.size };
		block->last = pd_etm_address(pc);
		block->size += instruction.size;
		block->instructions++;
		if (size ? block->size >= size : has_atom(code, instruction.kind)) {
			block->kind = instruction.kind;
			block->direct =
				instruction.kind >= PD_INSTRUCTION_JUMP && !instruction.indirect;
			block->indirect = instruction.indirect;
			block->target = instruction.target;
			block->gap = size && block->size > size ? PD_GAP_INCONSISTENT : PD_GAP_NONE;
			return;
		}
	}
	block->gap = window->gap ?: PD_GAP_NO_CODE;
}

/** A range is named by its first instruction, and a branch by its last. */
static void weigh_names(struct pd_etm_code *code, struct pd_etm_block *block)
{
	const struct pd_region *region = block->window->region;
	struct pd_place first;
	struct pd_place last = { 0 };
	if (!pd_resolve(code->binaries, region, pd_etm_address(block->pc), &first, code->job))
		return;
	if (block->size &&
	    (!first.symbol || first.symbol_offset + block->size > first.symbol->size))
		pd_resolve(code->binaries, region, block->last, &last, code->job);
	size_t size = PD_MAX(first.symbol ? first.symbol->name.size : 0,
			     last.symbol ? last.symbol->name.size : 0);
	size += block->window->binary->name.size;
	if (size > PD_ETM_LONG_NAMES)
		block->long_names = PD_MIN(size / PD_ETM_LONG_NAMES + 1, 0xfff);
}

static struct pd_etm_block *add_block(struct pd_etm_code *code, struct pd_etm_window *window,
				      uint64_t pc, uint32_t size, struct pd_map *map, uint64_t key)
{
	struct pd_error *err = &code->job->error;
	struct pd_etm_block *block = pd_arena_allocate(&code->arena, sizeof(*block), err);
	if (!block)
		return NULL;
	block->pc = pc;
	block->window = window;
	block->number = (uint32_t)code->blocks.count;
	measure(code, block, size);
	if (code->weighs_names && window->region)
		weigh_names(code, block);
	if (pd_failed(err) || !pd_push(&code->blocks, block, err))
		return NULL;
	uint64_t *number = pd_map_add(map, key, err);
	if (!number)
		return NULL;
	*number = block->number;
	return block;
}

struct pd_etm_block *pd_etm_block_at(struct pd_etm_code *code, struct pd_etm_owner owner,
				     uint64_t pc)
{
	pc = owner.is_64_bit ? pd_etm_address(pc) : (uint32_t)pc;
	struct pd_etm_window *window = pd_etm_window_at(code, owner, pd_etm_address(pc));
	if (!window)
		return NULL;
	const uint64_t *number = pd_map_find(&window->blocks, pc);
	struct pd_etm_block *block = number ? code->blocks.items[*number]
					    : add_block(code, window, pc, 0, &window->blocks, pc);
	if (block && block->long_names)
		code->longest_met =
			PD_MAX(code->longest_met, (size_t)block->long_names * PD_ETM_LONG_NAMES);
	return block;
}

struct pd_etm_block *pd_etm_span_of(struct pd_etm_code *code, struct pd_etm_block *first,
				    uint32_t size)
{
	if (first->size == size && !first->gap)
		return first;
	uint64_t key = (uint64_t)first->number << 32 | size;
	const uint64_t *number = pd_map_find(&code->spans, key);
	return number ? code->blocks.items[*number]
		      : add_block(code, first->window, first->pc, size, &code->spans, key);
}

void pd_etm_weigh_names(struct pd_etm_code *code, bool weigh)
{
	if (weigh && !code->weighs_names)
		pd_etm_code_forget(code);
	code->weighs_names = weigh;
}

bool pd_etm_code_is_full(const struct pd_etm_code *code)
{
	return code->blocks.count > MAX_BLOCKS || code->windows.count > MAX_WINDOWS ||
	       code->line_bytes > MAX_LINE_BYTES;
}

void pd_etm_code_forget(struct pd_etm_code *code)
{
	pd_each(window, &code->windows)
		pd_map_deinit(&(*window)->blocks);
	pd_names_deinit(&code->window_keys);
	free(code->windows.items);
	free(code->blocks.items);
	pd_map_deinit(&code->spans);
	pd_arena_deinit(&code->arena);
	*code = (struct pd_etm_code){ code->tasks, code->binaries,     code->run,	 code->job,
				      code->epoch, code->weighs_names, code->longest_met };
}
