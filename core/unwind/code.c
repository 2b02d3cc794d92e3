#include "unwind/code.h"

static const char *const plt_names[] = { ".plt", ".plt.got", ".plt.sec", ".iplt" };

void pd_landmarks_load(struct pd_landmarks *landmarks, const struct pd_elf *file)
{
	GElf_Shdr header;
	landmarks->entry = file->header.e_entry;
	landmarks->is_go = pd_elf_section(file, ".go.buildinfo", &header);
	uint64_t code_size = pd_elf_section(file, ".text", &header) ? header.sh_size : 0;
	landmarks->has_many_tables = pd_elf_section(file, ".eh_frame", &header) &&
				     header.sh_size > PD_MAX(code_size / 64, 512);
	for (size_t i = 0; i < PD_COUNT(plt_names); i++) {
		if (pd_elf_section(file, plt_names[i], &header)) {
			landmarks->plts[i].start = header.sh_addr;
			landmarks->plts[i].size = header.sh_size;
		}
	}
}

bool pd_is_in_plt(const struct pd_landmarks *landmarks, uint64_t elf_address)
{
	for (size_t i = 0; i < PD_COUNT(plt_names); i++) {
		if (elf_address - landmarks->plts[i].start < landmarks->plts[i].size)
			return true;
	}
	return false;
}

uint64_t pd_code_bytes(const struct pd_code *code, int64_t distance, size_t size)
{
	const struct pd_region *region = code->site->region;
	uint64_t address = code->site->address + (uint64_t)distance;
	struct pd_bytes bytes = { 0 };
	if (address >= region->start && address <= region->last)
		pd_code_at(code->binaries, region, address, &bytes, code->job);
	return bytes.size ? pd_load(bytes.data, PD_MIN(size, bytes.size), false) : 0;
}
