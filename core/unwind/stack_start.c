#include "unwind/stack_start.h"

static const struct {
	const char *name;
	enum pd_stack_end end;
} functions[] = {
	{ "_start", PD_STACK_WHOLE },
	{ "_dl_start_user", PD_STACK_WHOLE },
	{ "clone", PD_STACK_WHOLE },
	{ "__clone", PD_STACK_WHOLE },
	{ "clone3", PD_STACK_WHOLE },
	{ "__clone3", PD_STACK_WHOLE },
	{ "runtime.goexit", PD_STACK_WHOLE },
	{ "runtime.mcall", PD_STACK_WHOLE },
	{ "runtime.mstart", PD_STACK_WHOLE },
	{ "runtime.rt0_go", PD_STACK_WHOLE },
	{ "runtime.asmcgocall", PD_STACK_NOT_DUMPED },
	{ "runtime.morestack", PD_STACK_NOT_DUMPED },
	{ "runtime.systemstack", PD_STACK_NOT_DUMPED },
};

bool pd_rule_at_stack_start(const struct pd_code *code, struct pd_rule *rule)
{
	static const char go_assembly[] = ".abi0";
	if (!code->place.symbol)
		return false;
	struct pd_bytes name = code->place.symbol->plain_name;
	if (pd_ends_with(name, go_assembly))
		name.size -= strlen(go_assembly);
	for (size_t i = 0; i < PD_COUNT(functions); i++) {
		/* Before it makes its call, one like clone() may still be in the parent. */
		if ((!code->site->is_exact || functions[i].end != PD_STACK_WHOLE) &&
		    pd_bytes_equal(name, pd_bytes_of(functions[i].name))) {
			pd_rule_stop(rule, functions[i].end);
			return true;
		}
	}
	return false;
}
