#include "api/options.h"
#include "view/flame/base.h"

#include <errno.h>
#include <sys/stat.h>

struct pd_options *pd_options_create(void)
{
	return calloc(1, sizeof(struct pd_options));
}

void pd_options_deinit(struct pd_options *options)
{
	pd_each(folder, &options->symfs)
		free(*folder);
	free(options->symfs.items);
	free(options->vmlinux);
	free(options->kallsyms);
	free(options->base);
}

void pd_options_destroy(struct pd_options *options)
{
	if (options)
		pd_options_deinit(options);
	free(options);
}

/** Takes over the path, also on failure. */
static bool add_symfs(struct pd_options *options, char *path, struct pd_error *err)
{
	if (pd_push(&options->symfs, path, err))
		return true;
	free(path);
	return false;
}

static bool set_switch(bool *option, const char *name, const char *value, const char *if_false,
		       const char *if_true, struct pd_error *err)
{
	if (strcmp(value, if_false) != 0 && strcmp(value, if_true) != 0)
		return pd_fail(err, PD_INVALID, PD_NO_OFFSET, "%s= takes %s or %s", name, if_false,
			       if_true);
	*option = strcmp(value, if_true) == 0;
	return true;
}

static bool set_path(char **option, const char *name, const char *value, struct pd_error *err)
{
	char *path = realpath(value, NULL);
	if (!path)
		return pd_fail_errno(err, "%s=%s", name, value);
	free(*option);
	*option = path;
	return true;
}

static bool set_symfs(struct pd_options *options, const char *value, struct pd_error *err)
{
	struct stat status;
	if (stat(value, &status) == 0 && !S_ISDIR(status.st_mode)) {
		errno = ENOTDIR;
		return pd_fail_errno(err, "symfs=%s", value);
	}
	char *path = NULL;
	return set_path(&path, "symfs", value, err) && add_symfs(options, path, err);
}

bool pd_options_set(struct pd_options *options, const char *name, const char *value,
		    struct pd_job *job)
{
	struct pd_error *err = &job->error;
	if (strcmp(name, "symfs") == 0)
		return set_symfs(options, value, err);
	if (strcmp(name, "vmlinux") == 0)
		return set_path(&options->vmlinux, name, value, err);
	if (strcmp(name, "kallsyms") == 0)
		return set_path(&options->kallsyms, name, value, err);
	if (strcmp(name, "base") == 0)
		return set_path(&options->base, name, value, err) &&
		       pd_check_base(options->base, job);
	if (strcmp(name, "inlines") == 0)
		return set_switch(&options->without_inlines, name, value, "on", "off", err);
	if (strcmp(name, "debuginfod") == 0)
		return set_switch(&options->debuginfod, name, value, "off", "on", err);
	if (strcmp(name, "redact") == 0)
		return set_switch(&options->redact_by_md5, name, value, "numbers", "md5", err);
	return pd_fail(err, PD_INVALID, PD_NO_OFFSET, "unknown option");
}

static char *copy_path(const char *path, struct pd_error *err)
{
	char *copy = path ? strdup(path) : NULL;
	if (path && !copy)
		pd_fail_memory(err);
	return copy;
}

bool pd_options_copy(struct pd_options *copy, const struct pd_options *options,
		     struct pd_error *err)
{
	*copy = *options;
	copy->symfs = (typeof(copy->symfs)){ 0 };
	copy->base = copy_path(options->base, err);
	copy->vmlinux = copy_path(options->vmlinux, err);
	copy->kallsyms = copy_path(options->kallsyms, err);
	pd_each(folder, &options->symfs)
		add_symfs(copy, copy_path(*folder, err), err);
	return !pd_failed(err);
}
