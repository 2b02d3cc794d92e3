#include "symbols/search.h"

#include <elfutils/libdwelf.h>
#include <stdarg.h>
#include <stdio.h>

#include "symbols/debug/debuginfod.h"
#include "symbols/debug/sections.h"

#define DEBUG_FOLDER "/usr/lib/debug"

bool pd_places_init(struct pd_places *places, const struct pd_options *options,
		    struct pd_error *err)
{
	elf_version(EV_CURRENT);
	pd_each(folder, &options->symfs) {
		const char *copy = pd_arena_copy(&places->paths, pd_bytes_of(*folder), err);
		if (!copy || !pd_push(&places->symfs, copy, err))
			return false;
	}
	const char *cache = secure_getenv("PERF_BUILDID_DIR");
	const char *home = secure_getenv("HOME");
	if (cache)
		snprintf(places->cache, sizeof(places->cache), "%s", cache);
	else if (home)
		snprintf(places->cache, sizeof(places->cache), "%s/.debug", home);
	if (options->debuginfod && !(places->debuginfod = pd_debuginfod_create(err)))
		return false;
	return pd_opener_init(&places->opener, err);
}

void pd_places_deinit(struct pd_places *places)
{
	pd_debuginfod_destroy(places->debuginfod);
	pd_opener_deinit(&places->opener);
	free(places->symfs.items);
	pd_arena_deinit(&places->paths);
}

void pd_search_deinit(struct pd_search *search)
{
	pd_elf_close(&search->file);
}

static void note_file(struct pd_search *search, const struct pd_elf *file, const char *path)
{
	snprintf(search->path, sizeof(search->path), "%s", path);
	search->found_id = file->id;
}

/** Damage may have taken a file's ID, and has changed its checksum. */
static void note_damage(struct pd_search *search, const struct pd_elf *file, const char *path)
{
	if (pd_failed(&file->damage) &&
	    (!search->id.size || !file->id.size || pd_build_id_equal(&search->id, &file->id)))
		pd_fail(&search->damage, file->damage.cause, PD_NO_OFFSET, "%s: %s", path,
			file->damage.message);
}

void pd_search_refuse(struct pd_search *search, struct pd_elf *file, const char *path)
{
	if (!search->path[0])
		note_file(search, file, path);
	pd_elf_close(file);
}

void pd_search_offer(struct pd_search *search, struct pd_elf *file, const char *path)
{
	bool is_right = search->id.size ? pd_build_id_equal(&search->id, &file->id)
					: !search->checks_crc ||
						  pd_elf_has_crc(file, search->crc, search->job);
	is_right &= !search->refused_id.size || !pd_build_id_equal(&search->refused_id, &file->id);
	bool is_enough = search->wants_symtab ? pd_elf_has_symtab(file) : pd_elf_has_code(file);
	if (search->wants_dwarf)
		is_enough = pd_elf_has_dwarf(file);
	bool is_final = is_enough && !pd_failed(&file->damage);
	note_damage(search, file, path);
	if (is_right && (is_final || (!search->file.elf && (is_enough || !search->wants_symtab)))) {
		note_file(search, file, path);
		pd_elf_close(&search->file);
		search->file = *file;
		search->done = is_final;
		if (is_final)
			search->damage = (struct pd_error){ 0 };
		*file = (struct pd_elf){ 0 };
	} else {
		pd_search_refuse(search, file, path);
	}
}

void pd_search_path(struct pd_search *search, const char *format, ...)
{
	if (search->done || pd_failed(&search->job->error))
		return;
	char path[PATH_MAX];
	va_list arguments;
	va_start(arguments, format);
	int size = vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	struct pd_elf file = { 0 };
	if ((size_t)size < sizeof(path) &&
	    pd_elf_open(&file, &search->places->opener, path, search->job))
		pd_search_offer(search, &file, path);
}

void pd_search_symfs(struct pd_search *search, const char *name)
{
	pd_each(folder, &search->places->symfs) {
		pd_search_path(search, "%s/%s", *folder, name + strspn(name, "/"));
		pd_search_path(search, "%s/%s", *folder, pd_base_name(name));
	}
}

/** An entry of .build-id is a file, a file with a suffix, or in perf's cache a folder. */
static void search_id_folder(struct pd_search *search, const char *root, const char *below,
			     const char *id)
{
	static const char *const endings[] = { "/elf", "/vdso", "", "/debug" };
	char entry[PATH_MAX];
	int size =
		snprintf(entry, sizeof(entry), "%s%s/.build-id/%.2s/%s", root, below, id, id + 2);
	if (search->done || (size_t)size >= sizeof(entry))
		return;
	if (pd_path_exists(&search->places->opener, entry)) {
		for (size_t i = 0; i < PD_COUNT(endings); i++)
			pd_search_path(search, "%s%s", entry, endings[i]);
	}
	pd_search_path(search, "%s.debug", entry);
}

static void search_by_id_text(struct pd_search *search, const char *id)
{
	const struct pd_places *places = search->places;
	pd_each(folder, &places->symfs) {
		search_id_folder(search, *folder, "", id);
		search_id_folder(search, *folder, "/.debug", id);
		search_id_folder(search, *folder, DEBUG_FOLDER, id);
	}
	if (places->cache[0])
		search_id_folder(search, places->cache, "", id);
	search_id_folder(search, "", DEBUG_FOLDER, id);
}

void pd_search_by_id(struct pd_search *search)
{
	const struct pd_build_id *id = &search->id;
	if (!id->size)
		return;
	search_by_id_text(search, pd_build_id_text(id, id->size).digits);
	/* The capture, or the perf that filled the cache, may have padded an MD5 or a short hash.
	 */
	static const size_t usual_sizes[] = { PD_MAX_BUILD_ID, 16, 8 };
	for (size_t i = 0; i < PD_COUNT(usual_sizes); i++) {
		size_t size = usual_sizes[i];
		struct pd_bytes padding = { id->bytes + size, sizeof(id->bytes) - size };
		if (size != id->size && pd_all_zero(padding))
			search_by_id_text(search, pd_build_id_text(id, size).digits);
	}
}

static void search_beside(struct pd_search *search, const char *root, const char *path,
			  const char *link)
{
	int folder_size = (int)(pd_base_name(path) - path);
	pd_search_path(search, "%s%.*s%s", root, folder_size, path, link);
	pd_search_path(search, "%s%.*s.debug/%s", root, folder_size, path, link);
	pd_search_path(search, "%s" DEBUG_FOLDER "%.*s%s", root, folder_size, path, link);
}

static void search_by_link(struct pd_search *search, const char *found_at, const char *name,
			   const char *link)
{
	search_beside(search, "", found_at, link);
	pd_each(folder, &search->places->symfs) {
		search_beside(search, *folder, name, link);
		pd_search_path(search, "%s/%s", *folder, link);
	}
	if (strcmp(found_at, name) != 0)
		search_beside(search, "", name, link);
}

void pd_search_debug_file(struct pd_search *search, const struct pd_search *binary,
			  const char *name)
{
	search->places = binary->places;
	search->job = binary->job;
	search->id = binary->file.id;
	search->wants_symtab = true;
	pd_search_by_id(search);
	if (search->done)
		return;
	const char *link = dwelf_elf_gnu_debuglink(binary->file.elf, &search->crc);
	search->checks_crc = link;
	if (link)
		search_by_link(search, binary->path, name, link);
	if (!search->id.size)
		return;
	/* The ID makes it safe to guess: an unstripped copy, or one with the usual suffix. */
	char guess[NAME_MAX + 1];
	search_by_link(search, binary->path, name, pd_base_name(name));
	snprintf(guess, sizeof(guess), "%s.debug", pd_base_name(name));
	search_by_link(search, binary->path, name, guess);
	pd_fetch_debug_file(search->places->debuginfod, search);
}
