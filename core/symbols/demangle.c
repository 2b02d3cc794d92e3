#include "symbols/demangle.h"

#include <ctype.h>
#include <setjmp.h>
#include <stdio.h>

#define HAVE_DECL_BASENAME 1 /* Or libiberty.h declares it again. */
#include <libiberty/demangle.h>

#include "base/map.h"

struct name_buffer {
	char *room;
	size_t size;
	jmp_buf too_long;
};

/* Back references let a short name grow exponentially, and a jump is the only way to stop. */
static void collect(const char *text, size_t size, void *context)
{
	struct name_buffer *collector = context;
	if (size > PD_MAX_SYMBOL_NAME - collector->size)
		longjmp(collector->too_long, 1);
	if (size)
		memcpy(collector->room + collector->size, text, size);
	collector->size += size;
}

static void collect_string(const char *text, struct name_buffer *collector)
{
	collect(text, strlen(text), collector);
}

static bool is_between(char c, char first, char last)
{
	return c >= first && c <= last;
}

static bool demangle_cxx(const char *name, enum pd_demangle_style detail,
			 struct name_buffer *collector)
{
	if (detail != PD_SIGNATURE)
		return cplus_demangle_v3_callback(
			name, detail == PD_FULL_NAME ? DMGL_PARAMS | DMGL_ANSI : 0, collect,
			collector);
	/* A suffix such as .cold marks a part or a copy of the same function. */
	char stem[PD_MAX_SYMBOL_NAME];
	snprintf(stem, sizeof(stem), "%.*s", (int)strcspn(name, "."), name);
	return cplus_demangle_v3_callback(stem, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP, collect,
					  collector);
}

static bool is_ocaml(const char *name)
{
	return name[0] == 'c' && strncmp(name, "caml", 4) == 0 && is_between(name[4], 'A', 'Z');
}

/** The size of a name without the `_42` that the compiler has added. */
static size_t ocaml_stem_size(const char *name)
{
	size_t size = strnlen(name, PD_MAX_SYMBOL_NAME);
	size_t end = size;
	while (is_between(name[end - 1], '0', '9'))
		end--;
	return end < size && name[end - 1] == '_' && name[end - 2] != '_' ? end - 1 : size;
}

/** Depending on the release, `__`, `.` or `$` follows a module, and `$2b` or `$$2b` is a `+`. */
static bool demangle_ocaml(const char *name, enum pd_demangle_style detail,
			   struct name_buffer *collector)
{
	const char *end = name + (detail == PD_NAME_ONLY ? ocaml_stem_size(name) : strlen(name));
	for (const char *at = name + strlen("caml"); at < end;) {
		const char *code = at + 1 + (at[1] == '$');
		char c = *at++;
		if (c == '$' && is_between(code[0], '2', '7') && code[1]) {
			c = (char)strtoul((char[]){ code[0], code[1], '\0' }, NULL, 16);
			at = code + 2;
		} else if (c == '$' || (c == '_' && *at == '_')) {
			at += c == '_';
			c = '.';
		}
		collect(&c, 1, collector);
	}
	return true;
}

/** Reads a type such as `I`, `[[J` or `Ljava/lang/String;`. Returns what follows it, or NULL. */
static const char *demangle_java_type(const char *at, struct name_buffer *collector)
{
	static const char letters[] = "BCDFIJSZ";
	static const char *const primitives[] = { "byte", "char", "double", "float",
						  "int",  "long", "short",  "boolean" };
	size_t dimensions = strspn(at, "[");
	at += dimensions;
	if (*at == 'L') {
		for (at++; *at && *at != ';'; at++)
			collect(*at == '/' ? "." : at, 1, collector);
	} else if (*at && strchr(letters, *at)) {
		collect_string(primitives[strchr(letters, *at) - letters], collector);
	} else {
		return NULL;
	}
	while (dimensions--)
		collect_string("[]", collector);
	return *at ? at + 1 : NULL;
}

/** Agents write `Ljava/lang/String;indexOf(II)I`, or `Ljava/lang/String;::indexOf`. */
static bool demangle_java(const char *name, struct name_buffer *collector)
{
	const char *at =
		name[strcspn(name, " (;")] == ';' ? demangle_java_type(name, collector) : NULL;
	if (!at || !*at)
		return false;
	at += strspn(at, ":");
	collect_string(".", collector);
	collect(at, strcspn(at, "("), collector);
	at = strchr(at, '(');
	if (!at)
		return true;
	collect(at++, 1, collector);
	while (*at != ')' && (at = demangle_java_type(at, collector)))
		collect_string(*at == ')' ? "" : ", ", collector);
	collect_string(")", collector);
	return at;
}

static bool run_demanglers(const char *name, enum pd_demangle_style detail,
			   struct name_buffer *collector)
{
	if (setjmp(collector->too_long))
		return false;
	if (name[0] != '_')
		return name[0] == 'L' ? demangle_java(name, collector)
				      : demangle_ocaml(name, detail, collector);
	/* Rust's older names are valid C++ too, so it goes first. */
	if (rust_demangle_callback(name, DMGL_NO_OPTS, collect, collector))
		return true;
	collector->size = 0;
	return demangle_cxx(name, detail, collector);
}

struct pd_bytes pd_demangle(const char *name, enum pd_demangle_style detail,
			    char room[PD_MAX_SYMBOL_NAME])
{
	struct pd_bytes plain = { (const uint8_t *)name, strnlen(name, PD_MAX_SYMBOL_NAME) };
	bool mangled = pd_starts_with(plain, "_Z") || pd_starts_with(plain, "_R") ||
		       pd_starts_with(plain, "_GLOBAL_") || name[0] == 'L' || is_ocaml(name);
	if (!mangled || plain.size == PD_MAX_SYMBOL_NAME)
		return plain;
	struct name_buffer collector = { 0 };
	collector.room = room;
	if (!run_demanglers(name, detail, &collector) || collector.size == 0)
		return plain;
	return (struct pd_bytes){ (const uint8_t *)room, collector.size };
}

/** Rust's older names end in `17h`, 16 hex digits and `E`. */
static bool is_rust_hash(const char *at, const char *end)
{
	return end - at >= 20 && memcmp(at, "17h", 3) == 0 && at[19] == 'E' &&
	       strspn(at + 3, "0123456789abcdef") == 16;
}

bool pd_is_cxx_name(const char *name)
{
	const char *end = name + strnlen(name, PD_MAX_SYMBOL_NAME);
	for (const char *at = name; (at = memmem(at, (size_t)(end - at), "17h", 3)); at++) {
		if (is_rust_hash(at, end))
			return false;
	}
	return strncmp(name, "_Z", 2) == 0;
}

/** Reads a length and that many bytes. */
static const char *hash_identifier(const char *at, const char *end, uint64_t *hash)
{
	size_t size = 0;
	while (at < end && is_between(*at, '0', '9'))
		size = size * 10 + (size_t)(*at++ - '0');
	size = PD_MIN(size, (size_t)(end - at));
	*hash = pd_hash((struct pd_bytes){ (const uint8_t *)at, size }, *hash);
	return at + size;
}

static const char *after(const char *at, const char *end, char c)
{
	const char *found = memchr(at, c, (size_t)(end - at));
	return found ? found + 1 : end;
}

/**
 * Hashes the scopes, the name and the template arguments of a C++ function, which come before its
 * parameters. To stop early, at what is not understood, only makes more names share a hash.
 */
static uint64_t hash_cxx(const char *at, const char *end)
{
	at += strspn(at, "Z");
	bool is_nested = *at == 'N';
	at += is_nested ? 1 + strspn(at + 1, "rVKRO") : 0;
	uint64_t hash = 0;
	for (size_t depth = 0; at < end && !is_rust_hash(at, end);) {
		char c = *at;
		if (is_between(c, '0', '9')) {
			at = hash_identifier(at, end, &hash);
			if (!is_nested && !depth && *at != 'I')
				break;
		} else if (c == 'S') { /* std::, or a back reference. */
			at = is_between(at[1], 'a', 'z') ? at + 2 : after(at, end, '_');
		} else if (c == 'L' && (!depth || is_between(at[1], 'a', 'z'))) {
			at = depth ? after(at, end, 'E') : at + 1; /* A number, or `static`. */
		} else if (c == 'I' || (depth && strchr("NJF", c))) {
			depth++;
			at++;
		} else if (depth && (is_between(c, 'a', 'z') || strchr("PKRO", c))) {
			hash = pd_mix(hash + (uint8_t)*at++);
		} else if (c == 'E' && depth && (--depth || is_nested)) {
			at++;
		} else {
			break;
		}
	}
	return hash;
}

size_t pd_size_without_version(struct pd_bytes name)
{
	const char *text = (const char *)name.data;
	const char *at = memchr(text, '@', name.size);
	if (!at || at == text)
		return name.size;
	const char *version = at + 1 + (at[1] == '@');
	bool is_version = isupper((uint8_t)*version) &&
			  !version[strspn(version, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.")];
	return is_version ? (size_t)(at - text) : name.size;
}

uint64_t pd_mangled_hash(const char *name)
{
	struct pd_bytes bytes = { (const uint8_t *)name, strnlen(name, PD_MAX_SYMBOL_NAME) };
	/* The names of thunks, which start with _ZT, are demangled whole. */
	if (pd_starts_with(bytes, "_Z") && name[2] != 'T')
		return hash_cxx(name + 2, name + bytes.size);
	/* Rust's newer names take a parser to tell what is left out of them. */
	if (pd_starts_with(bytes, "_R"))
		return 0;
	if (is_ocaml(name))
		bytes.size = ocaml_stem_size(name);
	else
		bytes.size = pd_size_without_version(bytes);
	return pd_hash(bytes, 0);
}
