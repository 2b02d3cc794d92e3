/* The input is a binary. Its inlined calls and lines are looked up all over its code. */
#include "format/capture.h"
#include "fuzz.h"
#include "symbols/debug/file.h"

enum {
	LOOKUPS = 256
};

static void look_up(struct pd_debug_file *file, uint64_t address, struct pd_job *job)
{
	struct pd_table no_symbols = { 0 };
	struct pd_unit *unit = pd_unit_at(file, address, job);
	if (!unit || !pd_unit_read_lines(file, unit, job))
		return;
	const char *path = pd_source_file(&unit->lines, pd_line_at(&unit->lines, address).file);
	REQUIRE(!path || strlen(path) < PATH_MAX);
	for (uint32_t i = pd_owner_at(&unit->scopes.ranges, address); i != PD_NO_OWNER;) {
		REQUIRE(i < unit->scopes.list.count);
		const struct pd_scope *scope = &unit->scopes.list.items[i];
		REQUIRE(scope->caller < i || scope->caller == PD_NO_OWNER);
		REQUIRE(!scope->name || pd_scope_name_text(scope->name, &no_symbols, &job->error));
		i = scope->caller;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct pd_options options;
	static struct pd_places places;
	struct pd_job job = { 0 };
	struct pd_elf elf = { 0 };
	struct pd_debug_file file = { 0 };
	static bool has_places;
	has_places = has_places || pd_places_init(&places, &options, &job.error);
	REQUIRE(has_places);
	if (pd_elf_open_copy(&elf, (struct pd_bytes){ data, size }, &job.error) &&
	    pd_debug_file_open(&file, &places, &elf, "input", &job)) {
		pd_elf_close(&elf);
		uint64_t step = (file.code.end - file.code.start) / LOOKUPS + 1;
		for (uint64_t i = 0; i < LOOKUPS; i++)
			look_up(&file, file.code.start + i * step, &job);
		struct pd_error problem = { 0 };
		pd_debug_file_problem(&file, &problem);
		REQUIRE(!pd_failed(&problem) || pd_is_damage(&problem) ||
			problem.cause == PD_NOT_FOUND);
	}
	REQUIRE(!pd_failed(&job.error));
	pd_debug_file_close(&file);
	pd_elf_close(&elf);
	return 0;
}
