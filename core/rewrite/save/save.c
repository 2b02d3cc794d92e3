/*
 * A save writes and syncs files that have no name. Then, under a lock, it checks the disk again,
 * makes the backup, and puts the new capture in place with one rename.
 *
 * No system call replaces a file by one without a name, so the new capture has one for a moment.
 * It is always the same name, so that the next save can clear what a crash in that moment has left.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/escape.h"
#include "rewrite/rewrite.h"
#include "rewrite/save/disk.h"
#include "rewrite/save/folder.h"
#include "rewrite/save/staging.h"
#include "rewrite/save/verify.h"

struct saving {
	struct pd_edits *edits;
	struct pd_job *job;
	struct pd_error *err;
	const struct pd_capture *on_disk;
	bool in_place; /* on_disk lies at the path. */
	bool is_folder;
	char path[PATH_MAX]; /* Absolute, with links resolved. */
	const char *name;    /* Its last part. */
	char folder_path[PATH_MAX];
	char new_name[NAME_MAX + 1];
	char backup_name[NAME_MAX + 16]; /* Empty until the backup exists. */
	int folder;
	int lock;
	bool owner_lost;
	bool installed;
	struct pd_progress progress;
	PD_VECTOR(struct pd_staged) files; /* For each part. */
	struct pd_capture *saved;
};

/** Like realpath(), but the last part need not exist. */
static bool resolve(const char *path, char *resolved, struct pd_error *err)
{
	struct stat status;
	if (realpath(path, resolved))
		return true;
	const char *slash = strrchr(path, '/');
	const char *name = slash ? slash + 1 : path;
	char folder[PATH_MAX];
	char real_folder[PATH_MAX];
	snprintf(folder, sizeof(folder), "%.*s.", (int)(name - path), path);
	if (errno != ENOENT || !*name || lstat(path, &status) == 0 ||
	    !realpath(folder, real_folder))
		return pd_fail_errno(err, "cannot save to %s", path);
	errno = ENAMETOOLONG;
	return snprintf(resolved, PATH_MAX, "%s/%s", real_folder[1] ? real_folder : "", name) <
		       PATH_MAX ||
	       pd_fail_errno(err, "cannot save");
}

static bool lies_inside(const char *path, const char *folder)
{
	return folder && pd_starts_with(pd_bytes_of(path), folder) && path[strlen(folder)] == '/';
}

/** A folder that is not known to be this capture must never be swapped away and removed. */
static bool check_target(struct saving *saving)
{
	struct stat status;
	if (saving->in_place)
		return pd_check_in_place(saving->on_disk, saving->err);
	if (lies_inside(saving->path, saving->on_disk->path))
		return pd_fail(saving->err, PD_INVALID, PD_NO_OFFSET,
			       "cannot save to %s: it lies inside the capture", saving->path);
	if (stat(saving->path, &status) != 0 || (S_ISREG(status.st_mode) && !saving->is_folder))
		return true;
	return pd_fail(saving->err, PD_INVALID, PD_NO_OFFSET, "cannot save to %s: %s", saving->path,
		       saving->is_folder ? "it exists, and a directory capture needs a new path"
					 : "it is not a regular file");
}

/** Works out the names from the path. No two captures may share a new name, however long theirs. */
static bool open_folder(struct saving *saving)
{
	const char *name = saving->name = basename(saving->path);
	if (snprintf(saving->new_name, sizeof(saving->new_name), ".%s.perffs-new", name) > NAME_MAX)
		snprintf(saving->new_name, sizeof(saving->new_name),
			 ".%.200s.%016" PRIx64 ".perffs-new", name, pd_hash(pd_bytes_of(name), 0));
	char *folder = saving->folder_path;
	snprintf(folder, PATH_MAX, "%.*s", (int)(name - saving->path), saving->path);
	saving->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return saving->folder >= 0 ||
	       pd_fail_errno(saving->err, "cannot open the folder %s", folder);
}

static bool find_target(struct saving *saving, const struct pd_save_options *options)
{
	struct pd_capture *on_disk = options->on_disk ?: saving->edits->capture;
	if (options->output ? !resolve(options->output, saving->path, saving->err)
			    : !pd_can_replace(on_disk, saving->job))
		return false;
	if (!options->output)
		snprintf(saving->path, sizeof(saving->path), "%s", on_disk->path);
	saving->on_disk = on_disk;
	saving->in_place = on_disk->path && strcmp(on_disk->path, saving->path) == 0;
	return check_target(saving) && pd_check_replaceable(saving->path, saving->err) &&
	       open_folder(saving);
}

/** From what is replaced. A new file belongs to the caller, and is as private as its source. */
static bool set_owner_and_mode(struct saving *saving, const struct pd_part *part, int fd)
{
	char path[PATH_MAX + sizeof(part->name)];
	snprintf(path, sizeof(path), "%s%s%s", saving->path, *part->name ? "/" : "", part->name);
	int old = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (old < 0)
		return !S_ISREG(part->status.st_mode) ||
		       pd_copy_mode(part->source.fd, fd, saving->err);
	saving->owner_lost |= !pd_copy_owner(old, fd);
	bool ok = pd_copy_mode(old, fd, saving->err);
	close(old);
	return ok;
}

static bool write_part(struct saving *saving, uint32_t part)
{
	struct pd_staged staged;
	if (!pd_reserve(&saving->files, saving->files.count + 1, saving->err) ||
	    !pd_staged_init(&staged, saving->folder, saving->err))
		return false;
	saving->files.items[saving->files.count++] = staged;
	struct pd_output output = { saving->job, staged.fd, .durable = true,
				    .progress = &saving->progress };
	bool ok = pd_rewrite_part(saving->edits, part, &output);
	pd_output_deinit(&output);
	return ok &&
	       set_owner_and_mode(saving, &saving->edits->capture->parts.items[part], staged.fd);
}

/** The result must read as a capture before it may replace one. */
static bool open_result(struct saving *saving, const char *path)
{
	int fd = openat(saving->folder, path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return pd_fail_errno(saving->err, "cannot open the new capture");
	/* It is still open for writing, and must not pass for a recording. */
	struct pd_options options = saving->edits->capture->options;
	options.follow = PD_FOLLOW_OFF;
	saving->saved = pd_open_fd(fd, &options, saving->job);
	close(fd);
	if (!saving->saved || !pd_verify_edits(saving->edits, saving->saved, saving->job))
		return false;
	saving->saved->options.follow =
		saving->edits->capture->options.follow ? PD_FOLLOW_ON : PD_FOLLOW_OFF;
	saving->saved->path = strdup(saving->path);
	return saving->saved->path || pd_fail_memory(saving->err);
}

static bool write_parts(struct saving *saving)
{
	const struct pd_capture *capture = saving->edits->capture;
	pd_each(part, &capture->parts)
		saving->progress.total += part->source.size;
	for (uint32_t part = 0; part < capture->parts.count; part++) {
		if (!write_part(saving, part))
			return false;
	}
	if (!saving->is_folder && saving->files.count &&
	    !open_result(saving, saving->files.items[0].path))
		return false;
	pd_each(file, &saving->files) {
		if (fsync(file->fd) != 0)
			return pd_fail_errno(saving->err, "cannot sync the new capture");
	}
	if (saving->progress.report)
		saving->progress.report(saving->progress.context, saving->progress.total,
					saving->progress.total);
	return pd_keep_going(saving->job);
}

/** Makes a folder under the new name: the staged parts if asked, and all else that is at a path. */
static bool assemble_folder(struct saving *saving, const char *path, bool with_parts)
{
	int folder = pd_make_folder(saving->folder, saving->new_name, saving->err);
	if (folder < 0)
		return false;
	for (size_t i = 0; with_parts && i < saving->files.count && !pd_failed(saving->err); i++) {
		if (!pd_staged_link(&saving->files.items[i], folder,
				    saving->edits->capture->parts.items[i].name))
			pd_fail_errno(saving->err, "cannot name a file of the new capture");
		pd_staged_deinit(&saving->files.items[i]);
	}
	int old = path ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
	if (path && old < 0)
		pd_fail_errno(saving->err, "cannot open %s", path);
	bool ok = !pd_failed(saving->err) &&
		  pd_fill_folder(old, folder, saving->in_place, saving->job);
	if (old >= 0)
		close(old);
	close(folder);
	return ok;
}

static bool make_backup(struct saving *saving)
{
	char name[sizeof(saving->backup_name)];
	struct stat status;
	snprintf(name, sizeof(name), "%s.orig", saving->name);
	for (unsigned taken = 1; fstatat(saving->folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
	     taken++)
		snprintf(name, sizeof(name), "%s.orig.%u", saving->name, taken);
	if (saving->is_folder) {
		if (assemble_folder(saving, saving->path, false) &&
		    renameat(saving->folder, saving->new_name, saving->folder, name) != 0)
			pd_fail_errno(saving->err, "cannot make %s", name);
	} else {
		pd_link_or_copy(saving->folder, saving->name, saving->folder, name, saving->job);
	}
	if (!pd_failed(saving->err))
		memcpy(saving->backup_name, name, sizeof(name));
	return !pd_failed(saving->err);
}

static bool install_folder(struct saving *saving)
{
	if (!assemble_folder(saving, saving->on_disk->path, true) ||
	    !open_result(saving, saving->new_name))
		return false;
	unsigned how = saving->in_place ? RENAME_EXCHANGE : RENAME_NOREPLACE;
	return renameat2(saving->folder, saving->new_name, saving->folder, saving->name, how) ==
		       0 ||
	       pd_fail_errno(saving->err, "cannot swap the new folder into place");
}

static bool install_file(struct saving *saving, bool replaces)
{
	if (!pd_staged_link(&saving->files.items[0], saving->folder,
			    replaces ? saving->new_name : saving->name))
		return pd_fail_errno(saving->err, "cannot name the new capture");
	return !replaces ||
	       renameat(saving->folder, saving->new_name, saving->folder, saving->name) == 0 ||
	       pd_fail_errno(saving->err, "cannot rename the new capture into place");
}

/** A folder's new name is still in use after the exchange, so the lock must outlast that. */
static bool lock_target(struct saving *saving)
{
	return pd_lock_path(saving->is_folder ? saving->folder_path : saving->path, saving->folder,
			    &saving->lock, saving->job);
}

static void close_target(struct saving *saving)
{
	if (saving->lock >= 0)
		close(saving->lock);
	if (saving->folder >= 0)
		close(saving->folder);
}

static bool commit(struct saving *saving, bool backup)
{
	if (!lock_target(saving) || !check_target(saving) ||
	    !pd_check_intact(saving->edits->capture, saving->err))
		return false;
	bool replaces = saving->is_folder ? saving->in_place : saving->lock >= 0;
	pd_remove_all(saving->folder, saving->new_name);
	bool ok = (!backup || !replaces || make_backup(saving)) &&
		  (saving->is_folder ? install_folder(saving) : install_file(saving, replaces));
	saving->installed = ok;
	if (!ok && *saving->backup_name)
		pd_remove_all(saving->folder, saving->backup_name);
	if (ok && fsync(saving->folder) != 0)
		pd_fail_errno(saving->err, "the new capture is in place, but may not survive a "
					   "crash: cannot sync its folder");
	/* After an exchange, the old folder has this name. */
	if (!ok || saving->is_folder)
		pd_remove_all(saving->folder, saving->new_name);
	return !pd_failed(saving->err);
}

static void take_notes(struct saving *saving)
{
	struct pd_out *notes = &saving->edits->save_notes;
	if (saving->owner_lost)
		pd_out_string(notes, "warning: the capture's owner or group could not be kept\n");
	char *backup = saving->saved->backup_name;
	memcpy(backup, saving->backup_name, sizeof(saving->backup_name));
	if (!*backup && saving->in_place)
		memcpy(backup, saving->on_disk->backup_name, sizeof(saving->backup_name));
	if (faccessat(saving->folder, backup, F_OK, 0) != 0)
		return;
	pd_out_string(notes, "note: the original is kept as ");
	pd_out_escaped(notes, pd_bytes_of(saving->folder_path), "");
	pd_out_escaped(notes, pd_bytes_of(backup), "");
	pd_out_char(notes, '\n');
}

struct pd_capture *pd_save(struct pd_edits *edits, const struct pd_save_options *options,
			   struct pd_job *job)
{
	static const struct pd_save_options defaults;
	options = options ?: &defaults;
	struct saving saving = {
		.edits = edits,
		.job = job,
		.err = &job->error,
		.is_folder = edits->capture->header.form == PD_FORM_DIRECTORY,
		.folder = -1,
		.lock = -1,
		.progress = { options->progress, options->context },
	};
	edits->save_notes.size = 0;
	bool ok = find_target(&saving, options) && pd_check_intact(edits->capture, saving.err) &&
		  write_parts(&saving) && commit(&saving, options->backup);
	if (saving.installed && saving.saved)
		take_notes(&saving);
	pd_each(file, &saving.files)
		pd_staged_deinit(file);
	free(saving.files.items);
	close_target(&saving);
	if (ok)
		return saving.saved;
	if (saving.installed && options->unsynced)
		*options->unsynced = saving.saved;
	else
		pd_close(saving.saved);
	return NULL;
}

void pd_remove_leftover(const char *path)
{
	struct pd_job job = { 0 };
	struct saving saving = { .job = &job, .err = &job.error, .folder = -1, .lock = -1 };
	struct stat status;
	if (resolve(path, saving.path, saving.err) && open_folder(&saving) &&
	    fstatat(saving.folder, saving.new_name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
		/* Under the lock, it cannot belong to a save that is still under way. */
		saving.is_folder = S_ISDIR(status.st_mode);
		if (lock_target(&saving))
			pd_remove_all(saving.folder, saving.new_name);
	}
	close_target(&saving);
}
