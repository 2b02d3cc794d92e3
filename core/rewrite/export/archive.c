#include "rewrite/export/archive.h"

#include <stdio.h>
#include <tar.h>
#include <unistd.h>

#include "base/search.h"
#include "rewrite/export/references.h"
#include "symbols/debug/linked.h"
#include "symbols/finding.h"
#include "symbols/reopen.h"

enum {
	BLOCK = 512,
	PIECE_SIZE = 1 << 20,
	MEMORY_LIMIT = 256 << 10,
	/* The same for every file, since its own would tell when it was built. tar frowns on 0. */
	MTIME = 24 * 60 * 60,
};

struct ustar_header {
	char name[100];
	char mode[8];
	char uid[8];
	char gid[8];
	char size[12];
	char mtime[12];
	char checksum[8];
	char type;
	char link[100];
	char magic[TMAGLEN];
	char version[TVERSLEN];
	char unused[247];
};

_Static_assert(sizeof(struct ustar_header) == BLOCK, "a header fills a block");

static bool spool_file(struct pd_spool *spool, const struct pd_source *source, struct pd_error *err)
{
	PD_AUTO_FREE pd_buffer buffer = { 0 };
	for (uint64_t at = 0; at < source->size; at += PIECE_SIZE) {
		struct pd_extent extent = { at, PD_MIN(source->size - at, PIECE_SIZE) };
		if (!pd_source_load(source, extent, &buffer, err) ||
		    !pd_spool_append(spool, buffer.items, buffer.count, err))
			return false;
	}
	return true;
}

/** Adds an open file as .build-id/ab/cdef.../KIND, unless that name is taken. */
static bool add_member(struct pd_archive *archive, const struct pd_elf *file, const char *path,
		       const struct pd_build_id *id, const char *kind, struct pd_error *err)
{
	struct pd_build_id_text hex = pd_build_id_text(id, id->size);
	char name[sizeof(((struct ustar_header *)NULL)->name)];
	snprintf(name, sizeof(name), ".build-id/%.2s/%s/%s", hex.digits, hex.digits + 2, kind);
	size_t number = pd_names_add(&archive->names, pd_bytes_of(name), err);
	if (number != archive->members.count)
		return number != PD_NO_NAME;
	struct pd_archive_member member = {
		.name = (const char *)archive->names.list.items[number].data,
		.status = file->status,
		.extent = { archive->spool.source.size, file->source.size },
		.first_piece = archive->pieces,
	};
	if (path && !file->memory.count)
		member.path = pd_arena_copy(&archive->paths, pd_bytes_of(path), err);
	else
		spool_file(&archive->spool, &file->source, err);
	archive->pieces += (member.extent.size + PIECE_SIZE - 1) / PIECE_SIZE;
	return !pd_failed(err) && pd_push(&archive->members, member, err);
}

/** Adds a file if it has the ID, and with it the file that dwz has moved part of its DWARF to. */
static bool add_file(struct pd_archive *archive, const struct pd_elf *file, const char *path,
		     const struct pd_build_id *id, const char *kind, struct pd_job *job)
{
	if (!pd_build_id_equal(&file->id, id) ||
	    !add_member(archive, file, path, id, kind, &job->error))
		return false;
	struct pd_elf shared PD_CLEANUP(pd_elf_close) = { 0 };
	struct pd_error missing = { 0 };
	if (pd_open_dwz_file(archive->binaries->places, file, path, &shared, &missing, job) &&
	    shared.id.size)
		add_member(archive, &shared, NULL, &shared.id, "debug", &job->error);
	return true;
}

static bool add_binary(struct pd_archive *archive, const struct pd_binary *binary,
		       struct pd_job *job)
{
	struct pd_build_id id = pd_build_id_from(binary->recorded_id);
	struct pd_elf file PD_CLEANUP(pd_elf_close) = { 0 };
	struct pd_elf debug PD_CLEANUP(pd_elf_close) = { 0 };
	char debug_path[PATH_MAX];
	bool is_added = false;
	if (id.size && pd_reopen_binary(archive->binaries, binary, &file, job)) {
		const char *path = binary->image->path;
		const char *kind = pd_starts_with(binary->name, "[vdso") ? "vdso" : "elf";
		is_added = add_file(archive, &file, path, &id,
				    pd_elf_has_code(&file) ? kind : "debug", job);
	}
	if (is_added && pd_open_debug_file(archive->binaries, binary, &debug, debug_path, job) &&
	    (debug.status.st_ino != file.status.st_ino ||
	     debug.status.st_dev != file.status.st_dev))
		add_file(archive, &debug, debug_path, &id, "debug", job);
	return pd_keep_going(job) && (is_added || pd_push(&archive->omitted, binary, &job->error));
}

static bool add_mapped_file(struct pd_archive *archive, struct pd_map *seen, uint32_t number,
			    struct pd_job *job)
{
	if (archive->binaries->tasks->files.items[number].kind == PD_MAPPED_KSYMBOL)
		return true;
	const struct pd_binary *binary = pd_binary_of(archive->binaries, number, job);
	uint64_t *count = binary ? pd_map_add(seen, (uintptr_t)binary, &job->error) : NULL;
	return count && (++*count > 1 || add_binary(archive, binary, job));
}

static bool build(void *result, const struct pd_query *query, struct pd_result_key key,
		  struct pd_job *job)
{
	struct pd_archive *archive = result;
	struct pd_references references PD_CLEANUP(pd_references_deinit) = { 0 };
	struct pd_map seen = { 0 };
	archive->spool.memory_limit = MEMORY_LIMIT;
	archive->binaries = pd_binaries_of(query->capture, job);
	if (!archive->binaries || !pd_references_init(&references, query, 0, job))
		return false;
	bool ok = true;
	for (size_t i = 0; ok && i < references.regions.count; i++)
		ok = add_mapped_file(archive, &seen, references.regions.items[i]->file, job);
	/* A hardware trace may pass through anything that is mapped. */
	bool has_trace = !query->filter && pd_index_types_seen(&query->capture->index) &
						   pd_type_bit(PD_RECORD_AUXTRACE);
	for (uint32_t file = 0; ok && has_trace && file < references.tasks->files.count; file++)
		ok = add_mapped_file(archive, &seen, file, job);
	pd_map_deinit(&seen);
	archive->pieces++; /* The end. */
	return ok;
}

static void deinit(void *result)
{
	struct pd_archive *archive = result;
	free(archive->members.items);
	free(archive->omitted.items);
	pd_names_deinit(&archive->names);
	pd_arena_deinit(&archive->paths);
	pd_spool_deinit(&archive->spool);
}

static size_t footprint(const void *result)
{
	const struct pd_archive *archive = result;
	return archive->members.count * BLOCK + archive->omitted.capacity * sizeof(void *) +
	       archive->spool.source.size;
}

const struct pd_archive *pd_archive_of(const struct pd_query *query, struct pd_job *job)
{
	static const struct pd_result_kind kind = { sizeof(struct pd_archive), build, deinit,
						    footprint };
	return pd_result_of(query, &kind, (struct pd_result_key){ 0 }, job);
}

static void put_header(struct pd_out *out, const struct pd_archive_member *member)
{
	struct ustar_header header = {
		.mode = "0000644",
		.uid = "0000000",
		.gid = "0000000",
		.type = REGTYPE,
		.magic = TMAGIC,
		.version = { '0', '0' },
	};
	snprintf(header.name, sizeof(header.name), "%s", member->name);
	snprintf(header.mtime, sizeof(header.mtime), "%011o", MTIME);
	if (member->extent.size < PD_BIT(33)) {
		snprintf(header.size, sizeof(header.size), "%011" PRIo64, member->extent.size);
	} else {
		/* From 8 GB on, GNU tar's form: a flag, and the number in binary. */
		header.size[0] = '\x80';
		pd_store((uint8_t *)header.size + 4, 8, true, member->extent.size);
	}
	unsigned sum = sizeof(header.checksum) * ' ';
	for (size_t i = 0; i < sizeof(header); i++)
		sum += ((const uint8_t *)&header)[i];
	snprintf(header.checksum, sizeof(header.checksum), "%07o", sum);
	pd_out_write(out, &header, sizeof(header));
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static bool read_member(const struct pd_archive *archive, const struct pd_archive_member *member,
			struct pd_extent extent, char *room, struct pd_error *err)
{
	if (!member->path)
		return pd_source_read(&archive->spool.source, member->extent.offset + extent.offset,
				      room, extent.size, err);
	struct stat status;
	struct pd_source source = {
		pd_open_regular(&archive->binaries->places->opener, member->path, &status, err),
		.size = member->extent.size,
	};
	if (source.fd >= 0 && is_same_file(&status, &member->status))
		pd_source_read(&source, extent.offset, room, extent.size, err);
	else
		pd_fail(err, PD_CHANGED, PD_NO_OFFSET,
			"the file for %s has changed since its build ID was checked", member->name);
	if (source.fd >= 0)
		close(source.fd);
	return !pd_failed(err);
}

bool pd_archive_read(const struct pd_archive *archive, size_t number, struct pd_out *out,
		     struct pd_job *job)
{
	if (number == archive->pieces - 1) {
		pd_out_repeat(out, 0, 2 * BLOCK);
		return true;
	}
	const struct pd_archive_member *member =
		pd_last_at_most(&archive->members, first_piece, number);
	struct pd_extent extent = { (uint64_t)(number - member->first_piece) * PIECE_SIZE };
	extent.size = PD_MIN(member->extent.size - extent.offset, PIECE_SIZE);
	if (extent.offset == 0)
		put_header(out, member);
	char *room = pd_out_room(out, extent.size);
	if (room && !read_member(archive, member, extent, room, &job->error))
		return false;
	out->size += extent.size;
	pd_out_repeat(out, 0, -extent.size % BLOCK);
	return true;
}
