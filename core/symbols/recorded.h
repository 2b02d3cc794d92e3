/* Which of a capture's build IDs belongs to a mapped file. */
#pragma once

#include <limits.h>

#include "model/inventory.h"
#include "model/tasks.h"

struct pd_recorded_ids {
	/* The host's, then the guests'. */
	struct pd_machine_ids {
		struct pd_names names;
		PD_VECTOR(const struct pd_listed_id *) entries; /* By name. */
		const struct pd_listed_id *kernel;
	} machines[2];
};

bool pd_recorded_ids_init(struct pd_recorded_ids *ids, struct pd_capture *capture,
			  struct pd_job *job);
void pd_recorded_ids_deinit(struct pd_recorded_ids *ids);

/** The entry for a file, or NULL. An ID in the file's own mappings overrides it. */
const struct pd_listed_id *pd_recorded_entry(const struct pd_recorded_ids *ids,
					     const struct pd_mapped_file *file);

struct pd_module_name {
	char text[NAME_MAX + 3];
};

/** As kallsyms has it: /lib/modules/snd-pcm.ko.xz is [snd_pcm]. Empty for what is no module. */
struct pd_module_name pd_module_name_of(const char *path);
