/* From a run-time address to a place in its binary. */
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
	struct pd_place place = { &finding->binary, .file_offset = address, .elf_address = address,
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
			place.elf_address -= finding->image->text_offset;
		place.file_offset = place.elf_address;
		break;
	case PD_ROLE_JIT:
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

struct hit {
	struct pd_table *table;
	const struct pd_table_entry *entry; /* NULL for a miss. */
	uint64_t address;		    /* In the table's terms. */
};

static struct hit look_up(struct pd_table *table, uint64_t address)
{
	return (struct hit){ table, pd_table_find(table, address), address };
}

static struct hit look_up_in_listing(const struct pd_finding *finding,
				     const struct pd_region *region, const struct pd_place *place,
				     uint64_t address, struct pd_error *err)
{
	if (finding->role == PD_ROLE_KERNEL) {
		uint64_t shift = pd_kernel_shift(finding->listing, finding->file, region);
		struct pd_table *table =
			pd_slice_at(finding->slices, finding->listing, address - shift, err);
		struct hit hit = table ? look_up(table, address - shift) : (struct hit){ 0 };
		return hit.entry && hit.entry->in_module && shift ? (struct hit){ 0 } : hit;
	}
	if (finding->role != PD_ROLE_MODULE)
		return look_up(finding->listing, place->elf_address);
	struct hit hit = look_up(finding->listing, address);
	struct pd_module_name name = pd_module_name_of((const char *)finding->file->name.data);
	bool is_its_own = hit.entry && hit.entry->in_module && hit.entry->start >= region->start &&
			  strcmp(pd_module_of(hit.table, hit.entry), name.text) == 0;
	return is_its_own ? hit : (struct hit){ 0 };
}

static struct hit look_up_everywhere(const struct pd_finding *finding,
				     const struct pd_region *region, const struct pd_place *place,
				     uint64_t address, struct pd_error *err)
{
	struct hit hit = { 0 };
	struct pd_embedded_file *embedded = finding->embedded;
	struct pd_image *image = image_for(finding, region);
	if (embedded)
		hit = look_up(&embedded->table, pd_embedded_address(embedded, region, address));
	if (!hit.entry && finding->listing)
		hit = look_up_in_listing(finding, region, place, address, err);
	if (!hit.entry && image)
		hit = look_up(&image->table, place->elf_address);
	if (!hit.entry && finding->embedded_kernel)
		hit = look_up(&finding->embedded_kernel->table, address);
	return hit;
}

static const struct pd_finding *finding_of(struct pd_binaries *binaries,
					   const struct pd_region *region, struct pd_job *job)
{
	return (const struct pd_finding *)pd_binary_of(binaries, region->file, job);
}

bool pd_resolve(struct pd_binaries *binaries, const struct pd_region *region, uint64_t address,
		struct pd_place *place, struct pd_job *job)
{
	const struct pd_finding *finding = finding_of(binaries, region, job);
	if (!finding)
		return false;
	*place = place_of(finding, region, address);
	struct hit hit = look_up_everywhere(finding, region, place, address, &job->error);
	if (!hit.entry || pd_failed(&job->error))
		return !pd_failed(&job->error);
	place->symbol = pd_table_symbol(hit.table, hit.entry, &job->error);
	place->symbol_offset = hit.address - hit.entry->start;
	return place->symbol;
}

bool pd_resolve_at(struct pd_binaries *binaries, const struct pd_region *region,
		   const struct pd_moment *moment, uint64_t address, struct pd_place *place,
		   struct pd_job *job)
{
	return pd_resolve(binaries, region, address, place, job);
}

bool pd_naming_of(struct pd_binaries *binaries, const struct pd_region *region,
		  enum pd_naming *naming, struct pd_job *job)
{
	const struct pd_finding *finding = finding_of(binaries, region, job);
	bool by_offset =
		finding && (finding->role == PD_ROLE_FILE || finding->role == PD_ROLE_VDSO) &&
		(!finding->embedded || pd_embedded_goes_by_offset(finding->embedded, region));
	*naming = by_offset ? PD_NAMED_BY_OFFSET : PD_NAMED_BY_ADDRESS;
	return finding;
}

bool pd_code_at(struct pd_binaries *binaries, const struct pd_region *region, uint64_t address,
		struct pd_bytes *code, struct pd_job *job)
{
	*code = (struct pd_bytes){ 0 };
	const struct pd_finding *finding = finding_of(binaries, region, job);
	if (!finding)
		return false;
	const struct pd_opener *opener = &binaries->places.opener;
	/* The kernel patches its own code, so a copy from memory is truer than any file. */
	if (finding->kcore && !pd_image_code(finding->kcore, opener, address, code, job))
		return false;
	struct pd_image *image = image_for(finding, region);
	return code->size || !image ||
	       pd_image_code(image, opener, place_of(finding, region, address).elf_address, code,
			     job);
}
