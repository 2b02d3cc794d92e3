#include "rewrite/edits/kernel_names.h"

static bool names_kernel(struct pd_bytes name)
{
	return pd_starts_with(name, "[kernel.kallsyms") ||
	       pd_starts_with(name, "[guest.kernel.kallsyms");
}

static bool names_module_file(struct pd_bytes name)
{
	return pd_ends_with(name, ".ko") || pd_ends_with(name, ".ko.gz") ||
	       pd_ends_with(name, ".ko.xz") || pd_ends_with(name, ".ko.zst");
}

bool pd_names_module(struct pd_bytes name)
{
	return names_module_file(name) || (pd_starts_with(name, "[") && !names_kernel(name));
}

enum pd_mode pd_guess_mode(struct pd_bytes name)
{
	if (names_kernel(name))
		return pd_starts_with(name, "[guest") ? PD_MODE_GUEST_KERNEL : PD_MODE_KERNEL;
	return names_module_file(name) ? PD_MODE_KERNEL : PD_MODE_USER;
}

/** In a kernel-mode mapping, any path is a module, whatever it ends with. */
static bool maps_as_module(struct pd_bytes name)
{
	return !names_kernel(name) && (pd_starts_with(name, "/") || pd_starts_with(name, "["));
}

bool pd_maps_kernel(const struct pd_file_edit *file)
{
	return file->mapped && (names_kernel(file->name) ||
				(pd_is_kernel_mode(file->mode) && !maps_as_module(file->name)));
}

bool pd_check_kernel_rename(const struct pd_file_edit *file, struct pd_bytes new_name,
			    struct pd_error *err)
{
	bool in_mappings = file->mapped && !file->entry_only;
	if (in_mappings && pd_maps_kernel(file))
		return pd_refuse_name(err, file->name,
				      "the kernel's own mapping cannot be renamed; to name a "
				      "vmlinux, rename its entry " PD_KERNEL_NAME " in buildids");
	if (in_mappings && names_kernel(new_name))
		return pd_refuse_name(err, new_name,
				      "only the kernel's own mapping may have this name");
	if (!pd_is_kernel_mode(file->mode))
		return true;
	if (new_name.size > PD_MAX_KERNEL_NAME)
		return pd_refuse_name(
			err, file->name,
			"the new name is too long: %zu bytes, where a kernel file's may have %d",
			new_name.size, PD_MAX_KERNEL_NAME);
	if ((pd_names_module(file->name) && !pd_names_module(new_name)) ||
	    (in_mappings && !maps_as_module(new_name)))
		return pd_refuse_name(err, new_name,
				      "a module needs a full path that ends in .ko, or a name in "
				      "brackets; perf would take this for the kernel");
	if (!in_mappings && !pd_names_module(file->name) && pd_names_module(new_name))
		return pd_refuse_name(err, new_name,
				      "with this name, perf would take the kernel for a module");
	return true;
}
