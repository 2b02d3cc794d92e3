/*
 * libtraceevent trusts its input: it crashes or leaks on a broken declaration, and one bad line
 * costs it the whole format. So it gets one line at a time, only in a shape that it is known to
 * handle, and never a `print fmt`.
 */
#include "trace/field.h"

#include <event-parse.h>
#include <pthread.h>
#include <stdio.h>

enum {
	MAX_LINE = 512
};

#define WORD "[A-Za-z0-9_]+"
#define NUMBER(key) "[\t ]*" key ":[0-9]{1,9};"
#define BRACKETS "(\\[[0-9]{0,9}\\]|[ *]*\\[[0-9]{0,9}\\] " WORD ")?"

static const char safe_line[] = "^field:" WORD "([ *]+" WORD ")+" BRACKETS ";" NUMBER("offset")
	NUMBER("size") "(" NUMBER("signed") ")?$";

/* libtraceevent's parser has static variables, so this cannot belong to a capture. */
static pthread_mutex_t library_mutex = PTHREAD_MUTEX_INITIALIZER;

bool pd_field_parser_init(struct pd_field_parser *parser, uint32_t long_size,
			  struct pd_arena *arena, struct pd_error *err)
{
	parser->long_size = long_size;
	parser->arena = arena;
	return regcomp(&parser->safe_line, safe_line, REG_EXTENDED | REG_NOSUB) == 0 ||
	       pd_fail_memory(err);
}

void pd_field_parser_deinit(struct pd_field_parser *parser)
{
	regfree(&parser->safe_line);
}

static void cut(char *from, const char *to)
{
	memmove(from, to, strlen(to) + 1);
}

/** They say nothing of the layout. */
static void drop_attributes(char *line)
{
	for (char *start; (start = strstr(line, "__attribute__("));) {
		char *end = strchr(start, '(') + 1;
		for (int depth = 1; depth && *end; end++)
			depth += (*end == '(') - (*end == ')');
		cut(start, end);
	}
}

/** libtraceevent takes [32 + 2] for 2 elements, and refuses [2][3]. The type says more. */
static void drop_computed_count(char *line)
{
	char *open = strchr(line, '[');
	char *close = strrchr(line, ']');
	if (open && close > open && open + 1 + strspn(open + 1, "0123456789") != close)
		cut(open + 1, close);
}

/** Copies a line in the form that libtraceevent is to get. False if there is no safe one. */
static bool make_safe(const struct pd_field_parser *parser, struct pd_bytes line,
		      char safe[MAX_LINE])
{
	if (line.size >= MAX_LINE)
		return false;
	for (size_t i = 0; i < line.size; i++) {
		uint8_t c = line.data[i];
		if (c == 0 || c > '~')
			return false;
		/* Old kernels name members of structs, as in ret.func. */
		safe[i] = (char)(c == '.' ? '_' : c);
	}
	safe[line.size] = '\0';
	cut(safe, safe + strspn(safe, "\t "));
	if (pd_starts_with(pd_bytes_of(safe), "field special:"))
		cut(safe + strlen("field"), strchr(safe, ':'));
	drop_attributes(safe);
	drop_computed_count(safe);
	/* Its tokenizer turns a few words that end like this into strings. */
	return !strstr(safe, "_PR_FMT") && regexec(&parser->safe_line, safe, 0, NULL, 0) == 0;
}

static bool has_word(const char *type, const char *word)
{
	size_t size = strlen(word);
	for (const char *at = type; (at = strstr(at, word)); at += size) {
		if ((at == type || at[-1] == ' ') && strchr(" [", at[size]))
			return true;
	}
	return false;
}

/** For arrays without a count, of which libtraceevent sizes only a few. 0 for an unknown type. */
static uint32_t size_of_type(const char *type, uint32_t long_size)
{
	static const struct {
		const char *word;
		uint32_t size;
	} sizes[] = {
		{ "char", 1 },	   { "bool", 1 },     { "u8", 1 },	{ "s8", 1 },
		{ "__u8", 1 },	   { "__s8", 1 },     { "uint8_t", 1 }, { "int8_t", 1 },
		{ "short", 2 },	   { "u16", 2 },      { "s16", 2 },	{ "__u16", 2 },
		{ "__s16", 2 },	   { "uint16_t", 2 }, { "int16_t", 2 }, { "int", 4 },
		{ "u32", 4 },	   { "s32", 4 },      { "__u32", 4 },	{ "__s32", 4 },
		{ "uint32_t", 4 }, { "int32_t", 4 },  { "pid_t", 4 },	{ "u64", 8 },
		{ "s64", 8 },	   { "__u64", 8 },    { "__s64", 8 },	{ "uint64_t", 8 },
		{ "int64_t", 8 },  { "unsigned", 4 },
	};
	if (strchr(type, '*'))
		return long_size;
	if (has_word(type, "long"))
		return has_word(type, "long long") ? 8 : long_size;
	for (size_t i = 0; i < PD_COUNT(sizes); i++) {
		if (has_word(type, sizes[i].word))
			return sizes[i].size;
	}
	return 0;
}

struct pd_integer_type pd_integer_type_of(const char *words, uint32_t long_size)
{
	const char *last = strrchr(words, ' ') ?: words;
	bool is_unsigned = has_word(words, "unsigned") || has_word(words, "bool") ||
			   last[strspn(last, " _")] == 'u';
	return (struct pd_integer_type){ size_of_type(words, long_size), !is_unsigned };
}

static enum pd_trace_array array_form(const struct tep_format_field *parsed)
{
	if (parsed->flags & TEP_FIELD_IS_DYNAMIC)
		return parsed->flags & TEP_FIELD_IS_RELATIVE ? PD_TRACE_REL_LOC : PD_TRACE_DATA_LOC;
	if (parsed->size == 0)
		return PD_TRACE_TAIL;
	return parsed->flags & TEP_FIELD_IS_ARRAY ? PD_TRACE_FIXED : PD_TRACE_SCALAR;
}

static uint32_t element_size(const struct pd_trace_field *field,
			     const struct tep_format_field *parsed, uint32_t long_size)
{
	if (field->array == PD_TRACE_SCALAR)
		return field->size;
	if (field->array == PD_TRACE_FIXED && parsed->arraylen)
		return field->size % parsed->arraylen ? 0 : field->size / parsed->arraylen;
	uint32_t size = size_of_type(parsed->type, long_size);
	return field->array == PD_TRACE_FIXED && size && field->size % size ? 0 : size;
}

/** Where plain char is signed, the flag cannot tell text from numbers; the type's words can. */
static bool is_text(const struct pd_trace_field *field, const char *type)
{
	if (field->array == PD_TRACE_DATA_LOC || field->array == PD_TRACE_REL_LOC) {
		/* The first dynamic fields were all strings, and had no type or no length. */
		if (field->size == 2 || strcmp(type, "__data_loc") == 0)
			return true;
	}
	return field->array != PD_TRACE_SCALAR && field->element_size == 1 &&
	       has_word(type, "char") && !has_word(type, "unsigned") && !has_word(type, "signed");
}

static enum pd_trace_kind kind_of(const struct pd_trace_field *field,
				  const struct tep_format_field *parsed)
{
	uint32_t size = field->element_size;
	if (is_text(field, parsed->type))
		return PD_TRACE_STRING;
	if (size != 1 && size != 2 && size != 4 && size != 8)
		return PD_TRACE_BYTES;
	if (parsed->flags & TEP_FIELD_IS_POINTER)
		return PD_TRACE_HEX;
	if (has_word(parsed->type, "struct") || has_word(parsed->type, "union"))
		return PD_TRACE_BYTES;
	if (parsed->flags & TEP_FIELD_IS_SIGNED)
		return PD_TRACE_SIGNED;
	return size == 1 && field->array != PD_TRACE_SCALAR ? PD_TRACE_BYTES : PD_TRACE_UNSIGNED;
}

static bool adopt(struct pd_field_parser *parser, const struct tep_format_field *parsed,
		  struct pd_trace_field *field, struct pd_error *err)
{
	*field = (struct pd_trace_field){
		.offset = (uint32_t)parsed->offset,
		.size = (uint32_t)parsed->size,
		.array = array_form(parsed),
	};
	if (parsed->flags & TEP_FIELD_IS_DYNAMIC && field->size != 2 && field->size != 4)
		return false;
	field->element_size = element_size(field, parsed, parser->long_size);
	field->kind = kind_of(field, parsed);
	if (field->kind == PD_TRACE_STRING || field->element_size == 0)
		field->element_size = 1;
	field->name = pd_arena_copy(parser->arena, pd_bytes_of(parsed->name), err);
	return field->name;
}

static bool parse_safe_line(struct pd_field_parser *parser, const char *line,
			    struct pd_trace_field *field, struct pd_error *err)
{
	char format[MAX_LINE + 64];
	int size = snprintf(format, sizeof(format),
			    "name: f\nID: 1\nformat:\n\n%s\n\nprint fmt: \"\"\n", line);
	struct tep_event *event = NULL;
	pthread_mutex_lock(&library_mutex);
	struct tep_handle *handle = tep_alloc();
	if (handle)
		tep_parse_format(handle, &event, format, (unsigned long)size, "s");
	bool ok = handle ? event && event->format.fields &&
				   adopt(parser, event->format.fields, field, err)
			 : pd_fail_memory(err);
	tep_free(handle);
	pthread_mutex_unlock(&library_mutex);
	return ok;
}

bool pd_parse_field(struct pd_field_parser *parser, struct pd_bytes line,
		    struct pd_trace_field *field, struct pd_error *err)
{
	char safe[MAX_LINE];
	if (!make_safe(parser, line, safe) || !parse_safe_line(parser, safe, field, err))
		return false;
	const uint8_t *start = (const uint8_t *)memchr(line.data, ':', line.size) + 1;
	size_t left = line.size - (size_t)(start - line.data);
	const uint8_t *end = memchr(start, ';', left);
	field->declaration = (struct pd_bytes){ start, (size_t)(end - start) };
	return true;
}
