#include "symbols/demangle.h"

#include <setjmp.h>

#define HAVE_DECL_BASENAME 1 /* Or libiberty.h declares it again. */
#include <libiberty/demangle.h>

struct collector {
	char *room;
	size_t size;
	jmp_buf too_long;
};

/* Back references let a short name grow exponentially, and a jump is the only way to stop. */
static void collect(const char *text, size_t size, void *context)
{
	struct collector *collector = context;
	if (size > PD_MAX_SYMBOL_NAME - collector->size)
		longjmp(collector->too_long, 1);
	if (size)
		memcpy(collector->room + collector->size, text, size);
	collector->size += size;
}

static bool run_demanglers(const char *name, bool with_parameters, struct collector *collector)
{
	if (setjmp(collector->too_long))
		return false;
	/* Rust's older names are valid C++ too, so it goes first. */
	if (rust_demangle_callback(name, DMGL_NO_OPTS, collect, collector))
		return true;
	collector->size = 0;
	return cplus_demangle_v3_callback(name, with_parameters ? DMGL_PARAMS | DMGL_ANSI : 0,
					  collect, collector);
}

struct pd_bytes pd_demangle(const char *name, bool with_parameters, char room[PD_MAX_SYMBOL_NAME])
{
	struct pd_bytes plain = { (const uint8_t *)name, strnlen(name, PD_MAX_SYMBOL_NAME) };
	bool mangled = pd_starts_with(plain, "_Z") || pd_starts_with(plain, "_R") ||
		       pd_starts_with(plain, "_GLOBAL_");
	if (!mangled || plain.size == PD_MAX_SYMBOL_NAME)
		return plain;
	struct collector collector = { 0 };
	collector.room = room;
	if (!run_demanglers(name, with_parameters, &collector) || collector.size == 0)
		return plain;
	return (struct pd_bytes){ (const uint8_t *)room, collector.size };
}
