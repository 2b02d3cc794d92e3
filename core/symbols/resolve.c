/* From a run-time address to a place in its binary. */
#include "base/search.h"
#include "symbols/eh_frame.h"
#include "symbols/finding.h"
#include "symbols/listings.h"

static void place_in_file(const struct pd_finding *finding, const struct pd_region *region,
			  uint64_t address, struct pd_place *place)
{
	/* Old kernels put the vdso's address in its pgoff. */
	uint64_t pgoff = finding->role == PD_ROLE_VDSO ? 0 : region->pgoff;
	uint64_t offset = address - region->start + pgoff;
	const struct pd_image *image = finding->image;
	place->file_offset = offset;
	place->script_address = offset;
	place->elf_address = offset;
	if (image && image->has_code) {
		const struct pd_segment *segment = pd_segment_at_offset(image, offset);
		if (segment)
			place->elf_address += segment->address - segment->offset;
	} else if (image) {
		/*
		 * A debug file has lost its segments' offsets. The code's is less than a page past
		 * pgoff, and differs from its address by a multiple of the alignment.
		 */
		place->elf_address += (image->code_address - pgoff) & -image->code_alignment;
	} else if (finding->embedded) {
		place->elf_address = pd_embedded_address(finding->embedded, region, address);
	}
}

static void place_in_kernel(const struct pd_finding *finding, const struct pd_region *region,
			    struct pd_place *place)
{
	const struct pd_image *image = finding->image;
	if (!image)
		return;
	place->elf_address -= pd_kernel_shift(&image->table, finding->file, region);
	const struct pd_segment *segment = pd_segment_at_address(image, place->elf_address);
	if (segment && image->has_code)
		place->file_offset = place->elf_address - segment->address + segment->offset;
}

static struct pd_place place_of(const struct pd_finding *finding, const struct pd_region *region,
				uint64_t address)
{
	struct pd_place place = { finding->interned, .file_offset = address, .elf_address = address,
				  .script_address = address };
	switch (finding->role) {
	case PD_ROLE_FILE:
	case PD_ROLE_VDSO:
		place_in_file(finding, region, address, &place);
		break;
	case PD_ROLE_KERNEL:
		place_in_kernel(finding, region, &place);
		break;
	case PD_ROLE_MODULE:
	case PD_ROLE_KSYMBOL:
		/* simpleperf notes how much the loader put before a module's .text. */
		place.elf_address =
			finding->embedded ? pd_embedded_address(finding->embedded, region, address)
					  : address - region->start;
		if (!finding->embedded && finding->image)
			place.elf_address -= finding->image->module.text_offset;
		place.file_offset = place.elf_address;
		break;
	case PD_ROLE_JIT:
	case PD_ROLE_JITDUMP:
		break;
	}
	return place;
}

/** The image, unless this region cannot be of it. */
static struct pd_image *image_for(const struct pd_finding *finding, const struct pd_region *region)
{
	/* The vdso of a 32-bit process has the name of the 64-bit one. */
	bool is_other_vdso = finding->role == PD_ROLE_VDSO && finding->binary.is_64_bit &&
			     region->last <= UINT32_MAX;
	return is_other_vdso ? NULL : finding->image;
}

static struct pd_hit look_up(struct pd_table *table, uint64_t address)
{
	return (struct pd_hit){ table, pd_table_find(table, address), address };
}

static struct pd_hit look_up_in_listing(const struct pd_finding *finding,
					const struct pd_region *region,
					const struct pd_place *place, uint64_t address,
					struct pd_error *err)
{
	if (finding->role == PD_ROLE_KERNEL) {
		uint64_t shift = pd_kernel_shift(finding->listing, finding->file, region);
		struct pd_table *table =
			pd_slice_at(finding->slices, finding->listing, address - shift, err);
		struct pd_hit hit = table ? look_up(table, address - shift) : (struct pd_hit){ 0 };
		return hit.entry && hit.entry->in_module && shift ? (struct pd_hit){ 0 } : hit;
	}
	if (finding->role != PD_ROLE_MODULE)
		return look_up(finding->listing, place->elf_address);
	struct pd_hit hit = look_up(finding->listing, address);
	struct pd_module_name name = pd_module_name_of((const char *)finding->file->name.data);
	bool is_its_own = hit.entry && hit.entry->in_module && hit.entry->start >= region->start &&
			  strcmp(pd_module_of(hit.table, hit.entry), name.text) == 0;
	return is_its_own ? hit : (struct pd_hit){ 0 };
}

/** Whether no function starts or ends between a symbol's start and an address. */
static bool reaches(const struct pd_table *unwound, uint64_t start, uint64_t address)
{
	const struct pd_table_entry *functions = unwound->entries.items;
	size_t before =
		pd_partition_point(i, unwound->entries.count, functions[i].start <= address);
	if (!before)
		return true;
	uint64_t end = functions[before - 1].start + functions[before - 1].size;
	return functions[before - 1].start <= start && (end <= start || address < end);
}

static struct pd_hit look_up_in_image(struct pd_binaries *binaries, struct pd_finding *finding,
				      uint64_t address, struct pd_job *job)
{
	struct pd_hit hit = look_up(&finding->image->table, address);
	if ((hit.entry && !hit.entry->is_sizeless) ||
	    (finding->role != PD_ROLE_FILE && finding->role != PD_ROLE_VDSO))
		return hit;
	struct pd_table *unwound = pd_unwound_functions_of(binaries, finding->interned, job);
	if (!unwound)
		return (struct pd_hit){ 0 };
	return hit.entry && reaches(unwound, hit.entry->start, address) ? hit
									: look_up(unwound, address);
}

/**
 * Some writers leave the protection and the flags at 0, and others put more into the protection:
 * simpleperf a mark for JIT code, perf inject a file's mode. Dex files are interpreted.
 */
static bool may_hold_code(const struct pd_finding *finding, const struct pd_region *region)
{
	return region->prot >= PD_PROT_EXEC || (!region->prot && !region->flags) ||
	       finding->role == PD_ROLE_KERNEL || finding->role == PD_ROLE_MODULE ||
	       (finding->embedded && finding->embedded->type == PD_FILE_DEX);
}

static struct pd_hit look_up_everywhere(struct pd_binaries *binaries, struct pd_finding *finding,
					const struct pd_region *region,
					const struct pd_moment *moment,
					const struct pd_place *place, uint64_t address,
					struct pd_job *job)
{
	struct pd_hit hit = { 0 };
	struct pd_embedded_file *embedded = finding->embedded;
	if (embedded)
		hit = look_up(&embedded->table, pd_embedded_address(embedded, region, address));
	if (!hit.entry && region->is_memory)
		hit = pd_look_up_jit(binaries, region, moment, address, job);
	else if (!hit.entry && finding->jit)
		hit = (struct pd_hit){ &finding->jit->table, pd_jit_latest(finding->jit, address),
				       address };
	if (!hit.entry && finding->listing)
		hit = look_up_in_listing(finding, region, place, address, &job->error);
	if (!hit.entry && image_for(finding, region))
		hit = look_up_in_image(binaries, finding, place->elf_address, job);
	if (!hit.entry && finding->embedded_kernel)
		hit = look_up(&finding->embedded_kernel->table, address);
	return hit;
}

bool pd_resolve_at(struct pd_binaries *binaries, const struct pd_region *region,
		   const struct pd_moment *moment, uint64_t address, struct pd_place *place,
		   struct pd_job *job)
{
	struct pd_finding *finding = pd_finding_at(binaries, region->file, job);
	if (!finding)
		return false;
	*place = place_of(finding, region, address);
	if (!may_hold_code(finding, region))
		return true;
	struct pd_hit hit =
		look_up_everywhere(binaries, finding, region, moment, place, address, job);
	if (!hit.entry || pd_failed(&job->error))
		return !pd_failed(&job->error);
	if (hit.jit)
		*place = place_of(hit.jit, region, address);
	place->symbol = pd_table_symbol(hit.table, hit.entry, &job->error);
	place->had_other_name = hit.had_other_name;
	place->symbol_offset = hit.address - hit.entry->start;
	return place->symbol;
}

bool pd_resolve(struct pd_binaries *binaries, const struct pd_region *region, uint64_t address,
		struct pd_place *place, struct pd_job *job)
{
	return pd_resolve_at(binaries, region, &(struct pd_moment){ 0 }, address, place, job);
}

bool pd_naming_of(struct pd_binaries *binaries, const struct pd_region *region,
		  enum pd_naming *naming, struct pd_job *job)
{
	const struct pd_finding *finding = pd_finding_at(binaries, region->file, job);
	*naming = PD_NAMED_BY_ADDRESS;
	if (!finding || !may_hold_code(finding, region))
		return finding;
	if (region->is_memory) {
		if (pd_jit_needs_moment(binaries, region, job))
			*naming = PD_NAMED_BY_MOMENT;
	} else if ((finding->role == PD_ROLE_FILE || finding->role == PD_ROLE_VDSO) &&
		   (!finding->embedded || pd_embedded_goes_by_offset(finding->embedded, region))) {
		*naming = PD_NAMED_BY_OFFSET;
	}
	return !pd_failed(&job->error);
}

bool pd_code_at(struct pd_binaries *binaries, const struct pd_region *region, uint64_t address,
		struct pd_bytes *code, struct pd_job *job)
{
	*code = (struct pd_bytes){ 0 };
	const struct pd_finding *finding = pd_finding_at(binaries, region->file, job);
	if (!finding)
		return false;
	const struct pd_opener *opener = &binaries->places->opener;
	/* The kernel patches its own code, so a copy from memory is truer than any file. */
	if (finding->kcore && !pd_image_code(finding->kcore, opener, address, code, job))
		return false;
	struct pd_image *image = image_for(finding, region);
	return code->size || !image ||
	       pd_image_code(image, opener, place_of(finding, region, address).elf_address, code,
			     job);
}
