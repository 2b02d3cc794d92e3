#include "model/moved_text.h"

#include "base/search.h"

enum {
	MAX_LAYERS = 4, /* Of memory: it is mapped, filled, and then made executable. */
	HUGE_PAGE_SIZE = 2 << 20,
};

static bool is_text(const struct pd_region *region)
{
	return region && !region->is_memory && !region->is_injected && region->prot & PD_PROT_EXEC;
}

/** An exec maps the program first. */
static bool is_main_program(const struct pd_region *text)
{
	const struct pd_process *process = text->process;
	const struct pd_region *regions = process->regions.items;
	size_t first = pd_partition_point(i, process->regions.count, regions[i].exec < text->exec);
	return regions[first].file == text->file &&
	       (!process->parent || text->exec > process->since);
}

static const struct pd_region *text_below(const struct pd_region *memory)
{
	const struct pd_process *process = memory->process;
	const struct pd_region *text = memory;
	for (int i = 0; i < MAX_LAYERS && text && text->is_memory; i++)
		text = pd_locate(process, memory->start, text->since - 1).region;
	if (!is_text(text) || text->exec != memory->exec)
		return NULL;
	/* Nothing records that a library is unloaded, and a JIT compiler may get its place. */
	if (!is_main_program(text))
		return memory->last <= text->last && !(memory->prot & PD_PROT_WRITE) ? text : NULL;
	return memory->last <= (text->last | (HUGE_PAGE_SIZE - 1)) ? text : NULL;
}

/** If the text moved before the recording began, what is left of the file lies on both sides. */
static const struct pd_region *text_around(const struct pd_region *memory)
{
	const struct pd_process *process = memory->process;
	if (memory == process->regions.items ||
	    memory + 1 == process->regions.items + process->regions.count)
		return NULL;
	const struct pd_region *head = memory - 1;
	const struct pd_region *tail = memory + 1;
	bool fills_gap = head->last + 1 == memory->start && memory->last + 1 == tail->start &&
			 head->start - head->pgoff == tail->start - tail->pgoff;
	return fills_gap && is_text(head) && head->file == tail->file ? head : NULL;
}

void pd_trace_moved_text(struct pd_process *process)
{
	pd_each(region, &process->regions) {
		if (!region->is_memory || !(region->prot & PD_PROT_EXEC))
			continue;
		const struct pd_region *text = text_below(region) ?: text_around(region);
		if (text) {
			region->file = text->file;
			region->pgoff = text->pgoff + (region->start - text->start);
		}
	}
}
