#include "symbols/damage.h"

#include "symbols/finding.h"
#include "symbols/gopclntab.h"

static bool may_need_go_table(struct pd_binaries *binaries, const struct pd_mapped_file *file,
			      struct pd_job *job)
{
	if (pd_role_of(file) != PD_ROLE_FILE)
		return false;
	const struct pd_listed_id *entry = pd_recorded_entry(&binaries->ids, file);
	struct pd_finding draft = { .file = file };
	draft.recorded_id =
		pd_build_id_from(entry && !file->build_id.size ? entry->id : file->build_id);
	struct pd_search search = { binaries->places, job };
	char name[PATH_MAX];
	pd_search_file(binaries, &draft, &search, name);
	bool may = search.file.elf && !pd_elf_has_symtab(&search.file) &&
		   pd_is_go_program(&search.file);
	pd_search_deinit(&search);
	return may;
}

static void tell(const struct pd_binaries *binaries, const struct pd_finding *finding,
		 pd_damage_handler *handle, void *context)
{
	const struct pd_error *damage = finding->image ? &finding->image->damage : &finding->damage;
	struct pd_error told = { 0 };
	if (pd_failed(damage)) {
		pd_fail(&told, damage->cause, PD_NO_OFFSET,
			"%s, at 0x%" PRIx64 ": %s; the names from there on are missing",
			finding->image ? ".gopclntab" : "jitdump", damage->offset, damage->message);
		handle(context, finding->interned, &told);
	}
	if (finding->jit && finding->jit->times.count &&
	    !pd_jitdump_is_timed(binaries, finding->jit)) {
		told.cause = PD_OK;
		pd_fail(&told, PD_UNSUPPORTED, PD_NO_OFFSET,
			"the jitdump has another clock than the samples, so addresses that were "
			"reused have no name; record with -k mono");
		handle(context, finding->interned, &told);
	}
}

bool pd_for_each_symbol_damage(struct pd_binaries *binaries, pd_damage_handler *handle,
			       void *context, struct pd_job *job)
{
	struct pd_map seen = { 0 };
	for (uint32_t i = 0; i < binaries->tasks->files.count && pd_keep_going(job); i++) {
		const struct pd_mapped_file *file = &binaries->tasks->files.items[i];
		if (file->kind != PD_MAPPED_JITDUMP && !may_need_go_table(binaries, file, job))
			continue;
		const struct pd_finding *finding = pd_finding_at(binaries, i, job);
		if (finding && !pd_map_find(&seen, (uintptr_t)finding) &&
		    pd_map_add(&seen, (uintptr_t)finding, &job->error))
			tell(binaries, finding, handle, context);
	}
	pd_map_deinit(&seen);
	return !pd_failed(&job->error);
}
