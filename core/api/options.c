#include "api/options.h"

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

bool pd_options_set(struct pd_options *options, const char *name, const char *value,
		    struct pd_job *job)
{
	bool symfs = strcmp(name, "symfs") == 0;
	bool vmlinux = strcmp(name, "vmlinux") == 0;
	if (!symfs && !vmlinux && strcmp(name, "kallsyms") != 0)
		return pd_fail(&job->error, PD_INVALID, PD_NO_OFFSET, "unknown option %s", name);
	char *path = realpath(value, NULL);
	if (!path)
		return pd_fail_errno(&job->error, "%s=%s", name, value);
	if (symfs)
		return add_symfs(options, path, &job->error);
	char **single = vmlinux ? &options->vmlinux : &options->kallsyms;
	free(*single);
	*single = path;
	return true;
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
	copy->vmlinux = copy_path(options->vmlinux, err);
	copy->kallsyms = copy_path(options->kallsyms, err);
	pd_each(folder, &options->symfs)
		add_symfs(copy, copy_path(*folder, err), err);
	return !pd_failed(err);
}
