/* Finding the kernel and its modules: their ELF files, and the kallsyms that fits them. */
#include <stdio.h>

#include "symbols/finding.h"
#include "symbols/kallsyms.h"
#include "symbols/whole_file.h"

enum {
	MAX_NOTES_SIZE = 64 << 10
};

/** The build ID among the notes that sysfs shows for the kernel or a module. */
static struct pd_build_id read_running_id(const char *path, struct pd_job *job)
{
	pd_buffer notes = { 0 };
	pd_read_and_close(pd_open_kernel_file(path, &job->error), MAX_NOTES_SIZE, &notes, job);
	struct pd_error damage = { 0 };
	struct pd_cursor cur = pd_cursor_over((struct pd_bytes){ notes.items, notes.count }, 0,
					      BYTE_ORDER == BIG_ENDIAN, &damage);
	struct pd_build_id id = { 0 };
	while (cur.left && pd_cursor_ok(&cur) && !id.size) {
		uint32_t owner_size = pd_read_u32(&cur, "namesz");
		uint32_t size = pd_read_u32(&cur, "descsz");
		uint32_t type = pd_read_u32(&cur, "type");
		struct pd_bytes owner = pd_read_padded(&cur, owner_size + -owner_size % 4, "name");
		struct pd_bytes content = pd_read_bytes(&cur, size, "desc");
		pd_read_bytes(&cur, -size % 4, "padding");
		if (type == NT_GNU_BUILD_ID && pd_bytes_equal(owner, pd_bytes_of("GNU")))
			id = pd_build_id_from(content);
	}
	free(notes.items);
	return id;
}

struct pd_build_id pd_host_kernel_id(const struct pd_binaries *binaries)
{
	const struct pd_mapped_file *mapped = binaries->host_kernel.file;
	if (mapped && !pd_all_zero(mapped->build_id))
		return pd_build_id_from(mapped->build_id);
	struct pd_mapped_file any = { pd_bytes_of(PD_KERNEL_NAME), .mode = PD_MODE_KERNEL,
				      .kind = PD_MAPPED_KERNEL };
	const struct pd_listed_id *entry = pd_recorded_entry(&binaries->ids, &any);
	return pd_build_id_from(entry ? entry->id : (struct pd_bytes){ 0 });
}

struct pd_build_id pd_running_kernel_id(struct pd_job *job)
{
	return read_running_id("/sys/kernel/notes", job);
}

/** The run-time address of the symbol that ends the mapping's name, or 0 if it was hidden. */
static uint64_t landmark_of(const struct pd_mapped_file *file, const struct pd_region *region)
{
	if (!file || !pd_ends_with(file->name, "text"))
		return 0;
	/* simpleperf leaves pgoff at 0, and starts the mapping at the symbol. */
	return region->pgoff ? region->pgoff : region->start;
}

uint64_t pd_kernel_shift(const struct pd_table *table, const struct pd_mapped_file *file,
			 const struct pd_region *region)
{
	uint64_t landmark = landmark_of(file, region);
	if (!landmark)
		return 0;
	uint64_t listed = pd_ends_with(file->name, "_stext") ? table->stext : table->text;
	return listed ? landmark - listed : 0;
}

/** perf's mapping of the kernel ends at a symbol such as _etext, which moves with every build. */
static bool ends_as_running_kernel(const struct pd_binaries *binaries, struct pd_job *job)
{
	const struct pd_mapped_file *file = binaries->host_kernel.file;
	const struct pd_region *region = binaries->host_kernel.region;
	struct pd_kallsyms *running =
		landmark_of(file, region)
			? pd_kallsyms_of(binaries->capture, PD_KALLSYMS_RUNNING, job)
			: NULL;
	if (!running)
		return false;
	uint64_t end = region->last + 1 - pd_kernel_shift(&running->table, file, region);
	struct pd_table *table = pd_slice_at(&running->slices, &running->table, end, &job->error);
	const struct pd_table_entry *entry = table ? pd_table_find(table, end) : NULL;
	return entry && entry->start == end && pd_table_name(table, entry)[0] == '_';
}

bool pd_is_running_kernel(const struct pd_binaries *binaries, struct pd_job *job)
{
	const struct pd_evidence *evidence = &binaries->evidence;
	struct pd_build_id recorded = pd_host_kernel_id(binaries);
	if (recorded.size) {
		struct pd_build_id running = pd_running_kernel_id(job);
		return pd_build_id_equal(&recorded, &running);
	}
	if (evidence->boot == PD_MATCHES)
		return true;
	/* A recorder that was killed has written no features. */
	if (evidence->host != PD_MATCHES || evidence->release != PD_MATCHES)
		return binaries->capture->header.unfinished &&
		       ends_as_running_kernel(binaries, job);
	/* An update of the kernel may keep its release. */
	return evidence->boot != PD_DIFFERS || ends_as_running_kernel(binaries, job);
}

/** A kernel that has moved shows another boot, though the capture may have been copied since. */
static bool fits_running_kallsyms(const struct pd_binaries *binaries, struct pd_job *job)
{
	if (!pd_is_running_kernel(binaries, job))
		return false;
	if (pd_host_kernel_id(binaries).size)
		return true;
	const struct pd_kallsyms *running =
		pd_kallsyms_of(binaries->capture, PD_KALLSYMS_RUNNING, job);
	return running && (!pd_kernel_shift(&running->table, binaries->host_kernel.file,
					    binaries->host_kernel.region) ||
			   ends_as_running_kernel(binaries, job));
}

static bool lists_module(const struct pd_binaries *binaries, const struct pd_finding *finding,
			 const struct pd_kallsyms *kallsyms, enum pd_kallsyms_origin origin,
			 struct pd_job *job)
{
	struct pd_module_name name = pd_module_name_of((const char *)finding->file->name.data);
	if (pd_names_find(&kallsyms->modules, pd_bytes_of(name.text)) == PD_NO_NAME)
		return false;
	/* After another boot, modules lie elsewhere, and not by the kernel's own shift. */
	if (pd_kernel_shift(&kallsyms->table, binaries->host_kernel.file,
			    binaries->host_kernel.region))
		return false;
	if (origin != PD_KALLSYMS_RUNNING || !finding->recorded_id.size)
		return true;
	char path[PATH_MAX];
	snprintf(path, sizeof(path), "/sys/module/%.*s/notes/.note.gnu.build-id",
		 (int)strlen(name.text) - 2, name.text + 1);
	struct pd_build_id running = read_running_id(path, job);
	return pd_build_id_equal(&running, &finding->recorded_id);
}

static bool is_verified(const struct pd_binaries *binaries, const struct pd_finding *finding,
			enum pd_kallsyms_origin origin)
{
	if (origin == PD_KALLSYMS_RECORD || origin == PD_KALLSYMS_KCORE_DIR)
		return true;
	if (finding->role == PD_ROLE_MODULE)
		return origin == PD_KALLSYMS_RUNNING && finding->recorded_id.size;
	return origin != PD_KALLSYMS_GIVEN && finding->recorded_id.size &&
	       landmark_of(binaries->host_kernel.file, binaries->host_kernel.region);
}

/** Takes the names from one origin, unless the binary has some already. */
static bool try_kallsyms(struct pd_binaries *binaries, struct pd_finding *finding,
			 enum pd_kallsyms_origin origin, struct pd_job *job)
{
	if (pd_has_names(&finding->binary) || pd_is_guest(finding->file->mode))
		return true;
	if (origin == PD_KALLSYMS_RUNNING && !fits_running_kallsyms(binaries, job))
		return !pd_failed(&job->error);
	struct pd_kallsyms *kallsyms = pd_kallsyms_of(binaries->capture, origin, job);
	if (!kallsyms)
		return false;
	if (finding->role == PD_ROLE_MODULE &&
	    !lists_module(binaries, finding, kallsyms, origin, job))
		return !pd_failed(&job->error);
	if (!kallsyms->table.entries.count) {
		/* It was there, but it hides its addresses or is no kallsyms. */
		return finding->binary.status != PD_BINARY_MISSING ||
		       !kallsyms->table.strings.count ||
		       pd_finding_report(finding, PD_BINARY_NO_SYMBOLS, kallsyms->path, NULL,
					 &job->error);
	}
	finding->listing = &kallsyms->table;
	finding->listing_identity = kallsyms->identity;
	finding->slices = &kallsyms->slices;
	bool verified = is_verified(binaries, finding, origin);
	return pd_finding_report(
		finding, verified ? PD_BINARY_OK : PD_BINARY_UNVERIFIED, kallsyms->path,
		verified && origin >= PD_KALLSYMS_CACHE ? &finding->recorded_id : NULL,
		&job->error);
}

static bool try_supplied_copies(struct pd_binaries *binaries, struct pd_finding *finding,
				struct pd_job *job)
{
	return try_kallsyms(binaries, finding, PD_KALLSYMS_GIVEN, job) &&
	       try_kallsyms(binaries, finding, PD_KALLSYMS_RECORD, job) &&
	       try_kallsyms(binaries, finding, PD_KALLSYMS_KCORE_DIR, job);
}

/** perf record --kcore keeps the code of the kernel and its modules as it was in memory. */
static bool try_kcore(struct pd_binaries *binaries, struct pd_finding *finding, struct pd_job *job)
{
	if (!binaries->kcore_dir[0] || pd_is_guest(finding->file->mode))
		return true;
	struct pd_search search = { binaries->places, job };
	pd_search_path(&search, "%s/kcore", binaries->kcore_dir);
	if (search.done)
		finding->kcore = pd_image_of(&binaries->store->images, &search, "kcore");
	pd_search_deinit(&search);
	return !pd_failed(&job->error);
}

/** Where distributions put the vmlinux of the capture's release. */
static void search_by_release(struct pd_capture *capture, struct pd_search *search)
{
	struct pd_error local = { 0 };
	pd_buffer buffer = { 0 };
	struct pd_cursor cur = pd_feature_load(
		capture, pd_feature_at_open(capture, PD_FEATURE_OSRELEASE), &buffer, &local);
	struct pd_bytes release = pd_read_string(&cur, "osrelease");
	int size = (int)PD_MIN(release.size, NAME_MAX);
	const char *text = (const char *)release.data;
	if (pd_pass_on_failure(&search->job->error, &local) && size) {
		pd_search_path(search, "/boot/vmlinux-%.*s", size, text);
		pd_search_path(search, "/usr/lib/debug/boot/vmlinux-%.*s", size, text);
		pd_search_path(search, "/usr/lib/debug/lib/modules/%.*s/vmlinux", size, text);
		pd_search_path(search, "/lib/modules/%.*s/build/vmlinux", size, text);
	}
	free(buffer.items);
}

static bool find_vmlinux(struct pd_binaries *binaries, struct pd_finding *finding,
			 struct pd_job *job)
{
	const char *given = binaries->capture->options.vmlinux;
	const char *listed = finding->listed_name;
	struct pd_search search = { binaries->places, job, finding->recorded_id };
	/* Without an ID, nothing would tell a guest's kernel from the host's. */
	if (pd_is_guest(finding->file->mode) && !search.id.size)
		return true;
	if (given)
		pd_search_path(&search, "%s", given);
	if (listed && listed[0] == '/') {
		pd_search_symfs(&search, listed);
		pd_search_path(&search, "%s", listed);
	}
	pd_search_symfs(&search, "vmlinux");
	pd_search_by_id(&search);
	if (search.id.size)
		search_by_release(binaries->capture, &search);
	return pd_finding_adopt(binaries, finding, &search, "/vmlinux");
}

static bool has_embedded_names(const struct pd_embedded_file *file)
{
	return file && file->table.entries.count;
}

bool pd_find_kernel(struct pd_binaries *binaries, struct pd_finding *finding, struct pd_job *job)
{
	if (!find_vmlinux(binaries, finding, job) || !try_kcore(binaries, finding, job) ||
	    !try_supplied_copies(binaries, finding, job))
		return false;
	/*
	 * The cached copy is read many times faster than /proc/kallsyms. It may be from another
	 * boot, though, so it takes a landmark to place it.
	 */
	bool placed = landmark_of(binaries->host_kernel.file, binaries->host_kernel.region);
	if (placed && !try_kallsyms(binaries, finding, PD_KALLSYMS_CACHE, job))
		return false;
	return has_embedded_names(finding->embedded) ||
	       try_kallsyms(binaries, finding, PD_KALLSYMS_RUNNING, job);
}

/** Whether the capture shows that a module was laid out as its file suggests. */
static bool is_laid_out_so(const struct pd_binaries *binaries,
			   const struct pd_module_layout *layout)
{
	/* These bits are 0 in each address that an arm64 kernel is linked for. */
	const uint64_t random_bits = 0xfe0000000;
	uint64_t text = landmark_of(binaries->host_kernel.file, binaries->host_kernel.region);
	return (!layout->assumes_kaslr || text & random_bits) &&
	       (!layout->assumes_no_cortex_a53 || !binaries->evidence.may_have_cortex_a53);
}

static bool find_module_file(struct pd_binaries *binaries, struct pd_finding *finding,
			     struct pd_job *job)
{
	const char *name = (const char *)finding->file->name.data;
	if (name[0] == '[' && finding->listed_name)
		name = finding->listed_name;
	struct pd_search search = { binaries->places, job, finding->recorded_id };
	pd_search_symfs(&search, name);
	if (search.id.size || !pd_is_guest(finding->file->mode))
		pd_search_path(&search, "%s", name);
	pd_search_by_id(&search);
	if (!pd_finding_adopt(binaries, finding, &search, name))
		return false;
	if (finding->image && !finding->embedded &&
	    !is_laid_out_so(binaries, &finding->image->module)) {
		finding->image = NULL;
		finding->binary.status = PD_BINARY_NO_SYMBOLS;
	}
	return true;
}

bool pd_find_module(struct pd_binaries *binaries, struct pd_finding *finding, struct pd_job *job)
{
	if (!find_module_file(binaries, finding, job) || !try_kcore(binaries, finding, job) ||
	    !try_supplied_copies(binaries, finding, job) ||
	    !try_kallsyms(binaries, finding, PD_KALLSYMS_RUNNING, job))
		return false;
	/* A cached copy does not say which build of a module it lists. */
	if (finding->binary.status == PD_BINARY_MISSING &&
	    !try_kallsyms(binaries, finding, PD_KALLSYMS_CACHE, job))
		return false;
	/* simpleperf files the functions of a module that it could not read under the kernel. */
	return pd_is_guest(finding->file->mode) ||
	       pd_embedded_find(binaries->capture, pd_bytes_of(PD_KERNEL_NAME),
				&finding->embedded_kernel, job);
}

bool pd_find_ksymbol(struct pd_binaries *binaries, struct pd_finding *finding, struct pd_job *job)
{
	struct pd_error *err = &job->error;
	finding->own_listing = pd_allocate(1, sizeof(*finding->own_listing), err);
	finding->listing = finding->own_listing;
	/* The one function fills whatever region it is asked about. */
	return finding->listing &&
	       pd_table_add(finding->listing, 0, UINT64_MAX, finding->file->name, err) &&
	       pd_table_seal(finding->listing, err) &&
	       pd_finding_report(finding, PD_BINARY_OK, PD_FOUND_IN_CAPTURE, NULL, err);
}
