#include "symbols/debug/reader.h"

#include <dwarf.h>
#include <errno.h>
#include <setjmp.h>

static _Thread_local jmp_buf *out_of_memory;

/** libdw's own handler ends the process, and no handler may return. */
__attribute__((noreturn)) static void leave_libdw(void)
{
	longjmp(*out_of_memory, 1);
}

void pd_guard_dwarf(Dwarf *dwarf)
{
	dwarf_new_oom_handler(dwarf, leave_libdw);
}

bool pd_read_dwarf(struct pd_dwarf_reader *reader,
		   void (*read)(struct pd_dwarf_reader *reader, void *context), void *context)
{
	jmp_buf here;
	out_of_memory = &here;
	errno = 0;
	if (setjmp(here))
		pd_fail_memory(&reader->job->error);
	else
		read(reader, context);
	out_of_memory = NULL;
	pd_each(handle, &reader->handles.entries)
		pd_dwarf_close(handle->value);
	pd_map_deinit(&reader->handles);
	pd_dwarf_close(reader->shared_strings);
	reader->shared_strings = NULL;
	return !pd_failed(&reader->job->error);
}

bool pd_fail_dwarf(struct pd_dwarf_reader *reader, const char *what)
{
	/* Not all of libdw's allocations go to the handler, and its error codes are private. */
	if (errno == ENOMEM)
		return pd_fail_memory(&reader->job->error);
	return pd_fail(reader->problem, PD_MALFORMED, PD_NO_OFFSET, "%s: %s", what,
		       dwarf_errmsg(-1));
}

static uintptr_t key_of(const struct pd_debug_sections *sections, uint64_t offset)
{
	return (uintptr_t)sections->of[PD_DEBUG_INFO].data + offset;
}

static Dwarf *add_handle(struct pd_dwarf_reader *reader, const struct pd_debug_sections *sections,
			 struct pd_extent units)
{
	struct pd_error *err = &reader->job->error;
	Dwarf **handle = pd_map_add(&reader->handles, key_of(sections, units.offset), err);
	if (reader->shared && !reader->shared_strings)
		reader->shared_strings = pd_dwarf_open(reader->shared, (struct pd_extent){ 0 });
	if (!handle || (reader->shared && !reader->shared_strings) ||
	    !(*handle = pd_dwarf_open(sections, units))) {
		pd_fail_memory(err);
		return NULL;
	}
	pd_guard_dwarf(*handle);
	if (reader->shared)
		dwarf_setalt(*handle, reader->shared_strings);
	return *handle;
}

static Dwarf *handle_for_unit(struct pd_dwarf_reader *reader, struct pd_debug_sections *sections,
			      uint64_t offset)
{
	Dwarf **known = pd_map_find(&reader->handles, key_of(sections, offset));
	struct pd_extent unit;
	if (known)
		return *known;
	return pd_load_unit(sections, PD_DEBUG_INFO, offset, &unit, reader->problem, reader->job)
		       ? add_handle(reader, sections, unit)
		       : NULL;
}

bool pd_check_unit(struct pd_dwarf_reader *reader, Dwarf_Die *unit)
{
	return dwarf_tag(unit) != DW_TAG_invalid ||
	       pd_fail(reader->problem, PD_MALFORMED, PD_NO_OFFSET,
		       "a unit's first entry has no abbreviation");
}

bool pd_open_unit(struct pd_dwarf_reader *reader, uint64_t offset, Dwarf_Die *unit)
{
	Dwarf *dwarf = handle_for_unit(reader, reader->own, offset);
	Dwarf_CU *cu;
	if (!dwarf)
		return false;
	if (dwarf_get_units(dwarf, NULL, &cu, NULL, NULL, unit, NULL) != 0 || !unit->addr)
		return pd_fail_dwarf(reader, "header");
	return pd_check_unit(reader, unit);
}

Dwarf *pd_open_all_units(struct pd_dwarf_reader *reader)
{
	uint64_t end = reader->own->of[PD_DEBUG_INFO].size, last = 0;
	if (!pd_find_unit(reader->own, end - 1, &last, reader->problem, reader->job))
		end = last;
	return end && !pd_failed(&reader->job->error)
		       ? add_handle(reader, reader->own, (struct pd_extent){ 0, end })
		       : NULL;
}

uint32_t pd_die_number(Dwarf_Die *die, unsigned name, uint32_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;
	bool is_known = dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0;
	return is_known && value <= UINT32_MAX ? (uint32_t)value : otherwise;
}

/** Whether the text, if it lies among these strings at all, is now loaded. */
static bool load_text(struct pd_dwarf_reader *reader, struct pd_debug_sections *sections,
		      const char *text, size_t limit)
{
	if (!sections)
		return true;
	struct pd_debug_section *strings = &sections->of[PD_DEBUG_STR];
	return pd_debug_section_load_string(strings, (uintptr_t)text - (uintptr_t)strings->data,
					    limit, reader->problem, reader->job);
}

struct pd_bytes pd_die_text(struct pd_dwarf_reader *reader, Dwarf_Die *die, unsigned name,
			    size_t limit)
{
	Dwarf_Attribute attribute;
	const char *text = dwarf_formstring(dwarf_attr(die, name, &attribute));
	if (!text || !load_text(reader, reader->own, text, limit) ||
	    !load_text(reader, reader->shared, text, limit))
		text = "";
	return (struct pd_bytes){ (const uint8_t *)text, strnlen(text, limit) };
}

static bool holds(const struct pd_debug_sections *sections, const void *entry)
{
	return sections &&
	       (uintptr_t)entry - key_of(sections, 0) < sections->of[PD_DEBUG_INFO].size;
}

/** Follows an offset into a file's .debug_info. The handle at hand has only one unit of that. */
static bool follow_offset(struct pd_dwarf_reader *reader, const Dwarf_Attribute *attribute,
			  size_t size, struct pd_debug_sections *to, Dwarf_Die *target)
{
	struct pd_debug_sections *from =
		holds(reader->own, attribute->valp) ? reader->own : reader->shared;
	if (!to || (size != 4 && size != 8) || !holds(from, attribute->valp + size - 1))
		return false;
	uint64_t offset = pd_load(attribute->valp, size, from->big_endian), start;
	if (!pd_find_unit(to, offset, &start, reader->problem, reader->job))
		return false;
	Dwarf *dwarf = handle_for_unit(reader, to, start);
	return dwarf && dwarf_offdie(dwarf, offset - start, target);
}

bool pd_die_follow(struct pd_dwarf_reader *reader, Dwarf_Die *die, unsigned name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;
	Dwarf_Half version;
	uint8_t address_size, offset_size;
	if (!dwarf_attr(die, name, &attribute) ||
	    dwarf_cu_info(die->cu, &version, NULL, NULL, NULL, NULL, &address_size, &offset_size))
		return false;
	struct pd_debug_sections *home = holds(reader->own, die->addr)	    ? reader->own
					 : holds(reader->shared, die->addr) ? reader->shared
									    : NULL;
	switch (attribute.form) {
	case DW_FORM_ref_addr:
		if (!home) /* A .dwo file, of which libdw has all. */
			break;
		return follow_offset(reader, &attribute, version == 2 ? address_size : offset_size,
				     home, target);
	case DW_FORM_GNU_ref_alt:
		return follow_offset(reader, &attribute, offset_size, reader->shared, target);
	case DW_FORM_ref_sup4:
		return follow_offset(reader, &attribute, 4, reader->shared, target);
	case DW_FORM_ref_sup8:
		return follow_offset(reader, &attribute, 8, reader->shared, target);
	default:
		break;
	}
	return dwarf_formref_die(&attribute, target);
}
