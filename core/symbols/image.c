#include "symbols/image.h"

#include <unistd.h>

#include "symbols/debug/file.h"

enum {
	CODE_PAGE_SIZE = 256 << 10,
	CODE_PAGE_OVERLAP = 16, /* So that no instruction lies across two pages. */
	MAX_SEGMENTS = 256,
	IMAGE_OVERHEAD = 1 << 20, /* So that small files count too: each may hold a descriptor. */
	TOLERATED_WASTE = 64 << 20,
};

struct pd_file_identity pd_identity_of(const struct stat *status)
{
	return (struct pd_file_identity){ status->st_dev, status->st_ino, (uint64_t)status->st_size,
					  (uint64_t)status->st_mtim.tv_sec,
					  (uint64_t)status->st_mtim.tv_nsec };
}

static void unload(struct pd_image *image)
{
	pd_table_deinit(&image->table);
	image->segments.count = 0;
}

static void destroy(struct pd_image *image)
{
	unload(image);
	if (image->debug)
		pd_debug_file_close(image->debug);
	free(image->debug);
	pd_each(page, &image->pages)
		free(page->items);
	free(image->pages.items);
	pd_map_deinit(&image->page_numbers);
	free(image->segments.items);
	free(image->memory.items);
	free(image);
}

void pd_images_init(struct pd_images *images)
{
	pthread_mutex_init(&images->mutex, NULL);
}

void pd_images_deinit(struct pd_images *images)
{
	pd_each(newest, &images->list) {
		for (struct pd_image *image = *newest, *older; image; image = older) {
			older = image->replaced;
			destroy(image);
		}
	}
	free(images->list.items);
	pd_names_deinit(&images->identities);
	pd_names_deinit(&images->paths);
	pthread_mutex_destroy(&images->mutex);
}

static bool read_segments(struct pd_image *image, const struct pd_elf *file, struct pd_error *err)
{
	GElf_Shdr text;
	if (file->header.e_type == ET_REL && pd_elf_section(file, ".text", &text)) {
		struct pd_segment segment = { text.sh_offset, 0, text.sh_size };
		return pd_push(&image->segments, segment, err);
	}
	GElf_Phdr header;
	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(file->elf, i, &header); i++) {
		if (header.p_type != PT_LOAD)
			continue;
		if (header.p_flags & PF_X && !image->code_alignment) {
			image->code_address = header.p_vaddr;
			image->code_alignment = PD_MAX(header.p_align, 1);
		}
		struct pd_segment segment = { header.p_offset, header.p_vaddr, header.p_filesz };
		if (!pd_push(&image->segments, segment, err))
			return false;
	}
	return true;
}

static bool read_symbols(struct pd_image *image, const struct pd_search *search, const char *name)
{
	struct pd_search debug = { 0 };
	if (!pd_elf_has_symtab(&search->file)) {
		pd_search_debug_file(&debug, search, name);
		image->symtab_was_missed = !debug.done;
	}
	image->damage = pd_failed(&search->damage) ? search->damage : debug.damage;
	bool ok = !pd_failed(&search->job->error) &&
		  pd_elf_read_symbols(&search->file, debug.file.elf ? &debug.file : NULL,
				      &image->table, &image->damage, search->job);
	pd_search_deinit(&debug);
	return ok;
}

static bool load(struct pd_image *image, struct pd_search *search, const char *name)
{
	struct pd_elf *file = &search->file;
	image->header = file->header;
	image->has_code = pd_elf_has_code(file);
	struct pd_error *err = &search->job->error;
	/* No names are better than names for the wrong addresses. */
	bool placed = file->header.e_type != ET_REL || pd_lay_out_module(file, &image->module, err);
	if (pd_failed(err) || !read_segments(image, file, err) ||
	    (placed && !read_symbols(image, search, name)))
		return false;
	image->memory = file->memory;
	file->memory = (pd_buffer){ 0 };
	return true;
}

/** A new image takes the place of `outdated`, which may be NULL. */
static struct pd_image *find_or_add(struct pd_images *images, struct pd_file_identity identity,
				    const struct pd_image *outdated, struct pd_error *err)
{
	struct pd_bytes key = { (const uint8_t *)&identity, sizeof(identity) };
	if (!pd_reserve(&images->list, images->list.count + 1, err))
		return NULL;
	size_t number = pd_names_add(&images->identities, key, err);
	if (number == PD_NO_NAME)
		return NULL;
	if (number == images->list.count)
		images->list.items[images->list.count++] = NULL;
	struct pd_image *last = images->list.items[number];
	if (last && last != outdated)
		return last;
	struct pd_image *image = pd_allocate(1, sizeof(*image), err);
	if (!image)
		return NULL;
	pd_gate_init(&image->gate);
	pd_gate_init(&image->debug_gate);
	image->identity = identity;
	image->replaced = last;
	return images->list.items[number] = image;
}

static struct pd_image *image_at(struct pd_images *images, const struct pd_search *search,
				 const struct pd_image *outdated)
{
	struct pd_error *err = &search->job->error;
	struct pd_file_identity identity = pd_identity_of(&search->file.status);
	pthread_mutex_lock(&images->mutex);
	size_t path = pd_names_add(&images->paths, pd_bytes_of(search->path), err);
	struct pd_image *image =
		path == PD_NO_NAME ? NULL : find_or_add(images, identity, outdated, err);
	if (image)
		image->path = (const char *)images->paths.list.items[path].data;
	pthread_mutex_unlock(&images->mutex);
	return image;
}

static bool has_debug_file(const struct pd_search *search, const char *name, bool wants_dwarf)
{
	struct pd_search debug = { .wants_dwarf = wants_dwarf };
	pd_search_debug_file(&debug, search, name);
	pd_search_deinit(&debug);
	return debug.done;
}

/** Users install debug files when they see that names are missing, while the recording goes on. */
static bool is_outdated(const struct pd_image *image, const struct pd_search *search,
			const char *name)
{
	if (image->symtab_was_missed)
		return has_debug_file(search, name, false);
	return image->dwarf_missed_for && has_debug_file(search, image->dwarf_missed_for, true);
}

struct pd_image *pd_image_of(struct pd_images *images, struct pd_search *search, const char *name)
{
	struct pd_image *image = image_at(images, search, NULL);
	if (image && is_outdated(image, search, name))
		image = image_at(images, search, image);
	if (!image || !pd_gate_enter(&image->gate, search->job))
		return NULL;
	bool loaded = image->loaded || load(image, search, name);
	if (!loaded)
		unload(image);
	image->loaded = loaded;
	pd_gate_leave(&image->gate);
	return loaded ? image : NULL;
}

const struct pd_segment *pd_segment_at_offset(const struct pd_image *image, uint64_t offset)
{
	pd_each(segment, &image->segments) {
		if (offset - segment->offset < segment->size)
			return segment;
	}
	return NULL;
}

const struct pd_segment *pd_segment_at_address(const struct pd_image *image, uint64_t address)
{
	pd_each(segment, &image->segments) {
		if (address - segment->address < segment->size)
			return segment;
	}
	return NULL;
}

bool pd_image_is_unchanged(const struct pd_image *image, const struct stat *status)
{
	struct pd_file_identity identity = pd_identity_of(status);
	return memcmp(&identity, &image->identity, sizeof(identity)) == 0;
}

static bool is_gone(const struct pd_image *image, const struct pd_opener *opener,
		    struct pd_error *err)
{
	struct stat status;
	int fd = pd_open_regular(opener, image->path, &status, err);
	if (fd >= 0)
		close(fd);
	return fd < 0 || !pd_image_is_unchanged(image, &status);
}

bool pd_images_are_mostly_gone(struct pd_images *images, const struct pd_opener *opener,
			       struct pd_error *err)
{
	uint64_t gone = 0;
	uint64_t present = 0;
	pthread_mutex_lock(&images->mutex);
	size_t count = images->list.count > images->count_at_last_check ? images->list.count : 0;
	images->count_at_last_check = images->list.count;
	for (size_t i = 0; i < count; i++) {
		const struct pd_image *image = images->list.items[i];
		if (image)
			*(is_gone(image, opener, err) ? &gone : &present) +=
				image->identity.size + IMAGE_OVERHEAD;
	}
	pthread_mutex_unlock(&images->mutex);
	return !pd_failed(err) && gone > present + TOLERATED_WASTE;
}

/** The page stays empty if the file is no longer the one whose build ID was checked. */
static bool read_page(const struct pd_image *image, const struct pd_opener *opener, uint64_t number,
		      pd_buffer *page, struct pd_error *err)
{
	struct stat status;
	int fd = pd_open_regular(opener, image->path, &status, err);
	if (fd < 0)
		return !pd_failed(err);
	struct pd_source source = { fd, NULL, image->identity.size };
	uint64_t offset = number * CODE_PAGE_SIZE;
	size_t size = PD_MIN(source.size - offset, CODE_PAGE_SIZE + CODE_PAGE_OVERLAP);
	struct pd_error unreadable = { 0 };
	if (pd_reserve(page, size, err) &&
	    pd_source_read(&source, offset, page->items, size, &unreadable) &&
	    fstat(fd, &status) == 0 && pd_image_is_unchanged(image, &status))
		page->count = size;
	close(fd);
	return !pd_failed(err);
}

static bool get_page(struct pd_image *image, const struct pd_opener *opener, uint64_t number,
		     struct pd_bytes *bytes, struct pd_error *err)
{
	uint64_t *place = pd_map_add(&image->page_numbers, number, err);
	if (!place)
		return false;
	if (!*place) {
		pd_buffer page = { 0 };
		if (!read_page(image, opener, number, &page, err) ||
		    !pd_push(&image->pages, page, err)) {
			free(page.items);
			return false;
		}
		*place = image->pages.count;
	}
	const pd_buffer *page = &image->pages.items[*place - 1];
	*bytes = (struct pd_bytes){ page->items, page->count };
	return true;
}

bool pd_image_code(struct pd_image *image, const struct pd_opener *opener, uint64_t address,
		   struct pd_bytes *code, struct pd_job *job)
{
	*code = (struct pd_bytes){ 0 };
	const struct pd_segment *segment = pd_segment_at_address(image, address);
	if (!segment || !image->has_code)
		return true;
	uint64_t offset = address - segment->address + segment->offset;
	struct pd_bytes stretch = { image->memory.items, image->memory.count };
	if (!stretch.size && offset < image->identity.size) {
		if (!pd_gate_enter(&image->gate, job))
			return false;
		bool ok = get_page(image, opener, offset / CODE_PAGE_SIZE, &stretch, &job->error);
		pd_gate_leave(&image->gate);
		if (!ok)
			return false;
		offset %= CODE_PAGE_SIZE;
	}
	if (offset < stretch.size) {
		uint64_t left = segment->size - (address - segment->address);
		*code = (struct pd_bytes){ stretch.data + offset,
					   PD_MIN(stretch.size - offset, left) };
	}
	return true;
}
