#include "symbols/evidence.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <time.h>

#include "base/cleanup.h"
#include "symbols/backup.h"
#include "symbols/whole_file.h"

enum {
	MAX_SEGMENTS = 256,
	MAX_BOOT_ID_SIZE = 64,
	CORTEX_A53 = 0x410fd030, /* In the MIDR_EL1 register, */
};

#define MODEL_BITS 0xff0ffff0 /* without variant and revision. */

/** A feature's bytes, or none. */
static struct pd_cursor load(struct pd_capture *capture, unsigned number, pd_buffer *buffer,
			     struct pd_error *damage, struct pd_job *job)
{
	const struct pd_feature *feature = NULL;
	*damage = (struct pd_error){ 0 };
	pd_feature_find(capture, number, &feature, job);
	struct pd_cursor cur = pd_feature_load(capture, feature, buffer, damage);
	pd_pass_on_failure(&job->error, damage);
	return cur;
}

static enum pd_match compare(struct pd_capture *capture, unsigned feature, struct pd_bytes ours,
			     struct pd_job *job)
{
	PD_AUTO_FREE pd_buffer buffer = { 0 };
	struct pd_error damage;
	struct pd_cursor cur = load(capture, feature, &buffer, &damage, job);
	struct pd_bytes theirs = pd_read_string(&cur, "text");
	if (!theirs.size || !ours.size)
		return PD_UNTOLD;
	return pd_bytes_equal(theirs, ours) ? PD_MATCHES : PD_DIFFERS;
}

static enum pd_match compare_boot_id(struct pd_capture *capture, struct pd_job *job)
{
	if (!pd_feature_at_open(capture, PD_FEATURE_BOOT_ID))
		return PD_UNTOLD;
	PD_AUTO_FREE pd_buffer line = { 0 };
	pd_read_and_close(pd_open_kernel_file("/proc/sys/kernel/random/boot_id", &job->error),
			  MAX_BOOT_ID_SIZE, &line, job);
	return compare(capture, PD_FEATURE_BOOT_ID,
		       (struct pd_bytes){ line.items, line.count - (line.count > 0) }, job);
}

/** perf notes the model of the first core only. The names of the PMUs show the others. */
static bool may_have_cortex_a53(struct pd_capture *capture, struct pd_job *job)
{
	PD_AUTO_FREE pd_buffer buffer = { 0 };
	struct pd_error damage;
	struct pd_cursor cur = load(capture, PD_FEATURE_CPUID, &buffer, &damage, job);
	struct pd_bytes text = pd_read_string(&cur, "cpuid");
	char digits[24] = "";
	if (text.size)
		memcpy(digits, text.data, PD_MIN(text.size, sizeof(digits) - 1));
	uint64_t model = strtoull(digits, NULL, 16) & MODEL_BITS;
	if (!model || model == CORTEX_A53)
		return true;
	cur = load(capture, PD_FEATURE_PMU_MAPPINGS, &buffer, &damage, job);
	return cur.left && memmem(cur.next, cur.left, "cortex_a53", strlen("cortex_a53"));
}

/** How long the recording went on after a time, at least; for 0, after its start. */
static uint64_t time_after(const struct pd_capture *capture, uint64_t time)
{
	const struct pd_totals *totals = &capture->index.totals;
	time = time ?: totals->first_time;
	return time < totals->last_time ? totals->last_time - time : 0;
}

/** A recorder makes its file when it starts. A copy or a save takes only a moment. */
static void read_file_times(struct pd_evidence *evidence, const struct pd_capture *capture)
{
	const struct pd_part *part = &capture->parts.items[0];
	if (!S_ISREG(part->status.st_mode))
		return;
	evidence->written = evidence->created = pd_nanoseconds(part->status.st_mtim);
	struct statx status;
	if (statx(part->source.fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) != 0 ||
	    !(status.stx_mask & STATX_BTIME))
		return;
	uint64_t born = (uint64_t)status.stx_btime.tv_sec * PD_SECOND + status.stx_btime.tv_nsec;
	/* One that was born long before has been overwritten. */
	if (born < evidence->written)
		evidence->created -=
			PD_MIN(evidence->written - born, time_after(capture, 0) + PD_SECOND);
}

static void read_machine(struct pd_evidence *evidence, struct pd_capture *capture,
			 struct pd_job *job)
{
	struct utsname ours = { 0 };
	struct timespec now;
	struct timespec uptime;
	uname(&ours);
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	clock_gettime(CLOCK_REALTIME, &now);
	evidence->booted = pd_nanoseconds(now) - pd_nanoseconds(uptime);
	read_file_times(evidence, capture);
	evidence->host = compare(capture, PD_FEATURE_HOSTNAME, pd_bytes_of(ours.nodename), job);
	evidence->release = compare(capture, PD_FEATURE_OSRELEASE, pd_bytes_of(ours.release), job);
	evidence->boot = compare_boot_id(capture, job);
	if (evidence->boot == PD_UNTOLD && evidence->written &&
	    evidence->written < evidence->booted)
		evidence->boot = PD_DIFFERS;
	evidence->may_have_cortex_a53 = may_have_cortex_a53(capture, job);
}

static uint64_t inode_key(uint32_t last_rival, uint64_t inode)
{
	return pd_mix(inode) + last_rival;
}

static uint64_t name_key(const struct pd_mapped_file *file)
{
	return pd_hash(file->name, file->mode);
}

/** Has a key lead to the file + 1 that was mapped last. */
static bool keep_last(const struct pd_tasks *tasks, struct pd_map *map, uint64_t key, size_t file,
		      struct pd_error *err)
{
	const struct pd_mapped_file *files = tasks->files.items;
	uint64_t *last = pd_map_add(map, key, err);
	if (last && (!*last || files[*last - 1].last_epoch < files[file].last_epoch))
		*last = file + 1;
	return last;
}

static bool find_rivals(struct pd_evidence *evidence, struct pd_error *err)
{
	const struct pd_tasks *tasks = evidence->tasks;
	const struct pd_mapped_file *files = tasks->files.items;
	struct pd_map by_name = { 0 };
	bool ok = true;
	for (size_t i = 0; ok && i < tasks->files.count; i++)
		ok = !files[i].inode || keep_last(tasks, &by_name, name_key(&files[i]), i, err);
	for (size_t i = 0; ok && i < tasks->files.count; i++) {
		const uint64_t *found = pd_map_find(&by_name, name_key(&files[i]));
		if (!files[i].inode || !found || *found == i + 1)
			continue;
		uint32_t last = (uint32_t)*found;
		evidence->last_rival[i] = evidence->last_rival[last - 1] = last;
		ok = keep_last(tasks, &evidence->by_inode, inode_key(last, files[i].inode), i,
			       err) &&
		     keep_last(tasks, &evidence->by_inode, inode_key(last, files[last - 1].inode),
			       last - 1, err);
	}
	pd_map_deinit(&by_name);
	return ok;
}

bool pd_evidence_init(struct pd_evidence *evidence, struct pd_capture *capture,
		      const struct pd_tasks *tasks, struct pd_job *job)
{
	evidence->capture = capture;
	evidence->tasks = tasks;
	evidence->clock = pd_clock_of(capture, job);
	evidence->last_rival = pd_allocate(tasks->files.count + 1, sizeof(uint32_t), &job->error);
	read_machine(evidence, capture, job);
	return !pd_failed(&job->error) && find_rivals(evidence, &job->error);
}

void pd_evidence_deinit(struct pd_evidence *evidence)
{
	free(evidence->last_rival);
	pd_map_deinit(&evidence->by_inode);
}

const struct pd_mapped_file *pd_last_rival(const struct pd_evidence *evidence,
					   const struct pd_mapped_file *file)
{
	const struct pd_mapped_file *files = evidence->tasks->files.items;
	uint32_t last = file->inode ? evidence->last_rival[file - files] : 0;
	return last ? &files[last - 1] : NULL;
}

const struct pd_mapped_file *pd_rival_with_inode(const struct pd_evidence *evidence,
						 const struct pd_mapped_file *file, uint64_t inode)
{
	const struct pd_mapped_file *files = evidence->tasks->files.items;
	uint32_t last = file->inode ? evidence->last_rival[file - files] : 0;
	const uint64_t *found = pd_map_find(&evidence->by_inode, inode_key(last, inode));
	return last && found && evidence->host != PD_DIFFERS ? &files[*found - 1] : NULL;
}

uint64_t pd_wall_time_of_epoch(const struct pd_evidence *evidence, pd_epoch epoch)
{
	const struct pd_clock *clock = evidence->clock;
	uint64_t wall;
	return pd_wall_time(clock, pd_time_of_epoch(evidence->tasks, epoch) ?: clock->time, &wall)
		       ? wall
		       : 0;
}

/** Devices are not compared: on overlayfs and btrfs, stat() gives another one than perf gets. */
static bool has_inode_of(const struct pd_evidence *evidence, const struct pd_mapped_file *file,
			 const struct stat *status)
{
	return evidence->host != PD_DIFFERS && file->inode && file->inode == status->st_ino;
}

bool pd_was_replaced(const struct pd_evidence *evidence, const struct pd_mapped_file *file, int fd,
		     const struct stat *status)
{
	bool is_local = evidence->host != PD_DIFFERS;
	bool same_device = is_local && file->device == status->st_dev;
	if (has_inode_of(evidence, file, status)) {
		uint32_t generation[2] = {
			0
		}; /* Most file systems write an int, and FUSE a long. */
		return same_device && file->generation &&
		       ioctl(fd, FS_IOC_GETVERSION, generation) == 0 && generation[0] &&
		       generation[0] != (uint32_t)file->generation;
	}
	if (!file->inode)
		return false;
	const struct pd_mapped_file *rival = pd_rival_with_inode(evidence, file, status->st_ino);
	if (rival && rival->device == file->device)
		return true;
	if (!evidence->written)
		return same_device;
	/*
	 * A path that the user has renamed keeps the recorded inode, and nothing marks it. But its
	 * file was there when the capture was saved. Packages bring their own modification times.
	 */
	return pd_nanoseconds(is_local ? status->st_ctim : status->st_mtim) > evidence->created;
}

bool pd_was_replaced_in_recording(const struct pd_evidence *evidence,
				  const struct pd_mapped_file *file, const struct pd_elf *found)
{
	uint64_t changed = pd_nanoseconds(found->status.st_ctim);
	return changed > evidence->created && changed < evidence->written &&
	       evidence->host != PD_DIFFERS && file->device == found->status.st_dev &&
	       pd_was_replaced(evidence, file, found->source.fd, &found->status);
}

static bool ends_at(uint64_t mapped_end, uint64_t end)
{
	static const uint64_t page_sizes[] = { 4 << 10, 16 << 10, 64 << 10 };
	for (size_t i = 0; i < PD_COUNT(page_sizes); i++) {
		if (mapped_end == end + -end % page_sizes[i])
			return true;
	}
	return mapped_end == end;
}

bool pd_has_shape_of(const struct pd_mapped_file *file, const struct pd_elf *found)
{
	if (!file->code_end || !pd_elf_has_code(found))
		return true;
	GElf_Phdr first = { 0 };
	GElf_Phdr last = { 0 };
	GElf_Phdr header;
	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(found->elf, i, &header); i++) {
		if (header.p_type != PT_LOAD)
			continue;
		if (header.p_flags & PF_X &&
		    ends_at(file->code_end, header.p_offset + header.p_filesz))
			return true;
		first = first.p_type ? first : header;
		last = header;
	}
	/* The first mapping reserves room for all segments, and old programs can execute data. */
	uint64_t span = first.p_offset - first.p_vaddr + last.p_vaddr + last.p_memsz;
	return (first.p_flags & PF_X && ends_at(file->code_end, span)) ||
	       ends_at(file->code_end, last.p_offset + last.p_filesz) ||
	       ends_at(file->code_end, found->source.size);
}

/** The latest that a file can first have been mapped; 0 if nothing tells. */
static uint64_t mapping_time(const struct pd_evidence *evidence, const struct pd_mapped_file *file)
{
	uint64_t wall = pd_wall_time_of_epoch(evidence, file->first_epoch);
	if (wall || !evidence->written)
		return wall;
	/* The clocks of samples and of files drift apart, and the latter ticks coarsely. */
	uint64_t after =
		time_after(evidence->capture, pd_time_of_epoch(evidence->tasks, file->first_epoch));
	after -= PD_MIN(after, after / 64 + PD_SECOND / 50);
	return evidence->written - PD_MIN(after, evidence->written - 1);
}

bool pd_contradicts(const struct pd_evidence *evidence, const struct pd_mapped_file *file,
		    const struct pd_elf *found, struct pd_job *job)
{
	const struct stat *status = &found->status;
	if (!pd_has_shape_of(file, found) ||
	    pd_was_replaced(evidence, file, found->source.fd, status))
		return true;
	if (!file->inode || evidence->host == PD_DIFFERS)
		return false;
	/* A file that is overwritten keeps its inode. */
	bool has_inode = has_inode_of(evidence, file, status);
	uint64_t changed = pd_nanoseconds(status->st_ctim);
	if (has_inode)
		changed = PD_MIN(changed, pd_nanoseconds(status->st_mtim));
	uint64_t mapped = has_inode ? mapping_time(evidence, file) : 0;
	return (mapped && changed > mapped) ||
	       pd_was_in_backup_before(evidence->capture, file, changed, job);
}
