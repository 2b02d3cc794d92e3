#include "fuse/mount.h"

#include <stdlib.h>

#include "cli/message.h"
#include "cli/target.h"
#include "fuse/mount_point.h"
#include "fuse/session.h"

/** The tree is dated like the capture. */
static struct timespec time_of(const char *capture)
{
	struct stat status;
	return capture && stat(capture, &status) == 0 ? status.st_mtim : pfs_now();
}

static bool init_filesystem(struct pfs_filesystem *filesystem, struct pd_capture *capture,
			    struct pfs_pump *pump, const struct pfs_arguments *arguments)
{
	struct pd_job job = { 0 };
	struct timespec time = time_of(arguments->capture_path);
	struct pfs_saver *saver = &filesystem->saver;
	*filesystem = (struct pfs_filesystem){
		.permissions = pfs_permissions_of(arguments->capture_path),
		.read_only = !pfs_may_save(capture, arguments, &job),
		.lazy_sizes = arguments->lazy_sizes,
		.saver = { .name = arguments->capture_path ?: arguments->capture,
			   .output = arguments->output,
			   .backup = !arguments->no_backup,
			   .turn = PTHREAD_MUTEX_INITIALIZER },
		.follower = { arguments->follow, saver, pump,
			      arguments->allow_others ? &filesystem->permissions : NULL,
			      PTHREAD_MUTEX_INITIALIZER },
		.hidden = { PTHREAD_MUTEX_INITIALIZER },
	};
	if (!pfs_versions_init(&saver->versions, capture, time))
		return false;
	pfs_last_save_init(&saver->last_save, time);
	if (filesystem->read_only)
		pfs_report(&saver->last_save, "", "read-only: %s", pfs_reason_of(&job.error).text);
	else
		pd_remove_leftover(arguments->output ?: arguments->capture_path);
	pfs_inodes_init(&filesystem->inodes);
	pfs_handles_init(&filesystem->handles);
	pfs_scratch_init(&filesystem->scratch);
	return true;
}

static void deinit_filesystem(struct pfs_filesystem *filesystem)
{
	pfs_handles_deinit(&filesystem->handles);
	pfs_scratch_deinit(&filesystem->scratch);
	pfs_inodes_deinit(&filesystem->inodes);
	pfs_last_save_deinit(&filesystem->saver.last_save);
	pfs_versions_deinit(&filesystem->saver.versions);
}

static bool mount_and_serve(struct pfs_filesystem *filesystem,
			    const struct pfs_arguments *arguments)
{
	struct pfs_mount_point point;
	if (!pfs_check_fuse() || !pfs_mount_point_init(&point, arguments))
		return false;
	bool ok = pfs_session_mount(filesystem, point.path, arguments) &&
		  pfs_session_serve(filesystem->session, arguments->foreground);
	pfs_mount_point_deinit(&point);
	return ok;
}

int pfs_mount(struct pd_capture *capture, struct pfs_pump *pump,
	      const struct pfs_arguments *arguments)
{
	struct pfs_filesystem filesystem;
	if (!init_filesystem(&filesystem, capture, pump, arguments)) {
		pfs_complain(NULL, "out of memory");
		return PFS_EXIT_FAILURE;
	}
	bool ok = mount_and_serve(&filesystem, arguments);
	deinit_filesystem(&filesystem);
	return ok ? EXIT_SUCCESS : PFS_EXIT_FAILURE;
}
