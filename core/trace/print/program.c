/* Pairs the conversions of a format string with their arguments. */
#include "trace/print/program.h"

#include "base/cleanup.h"
#include "trace/print/compiler.h"

/* The longest in Linux is 5 KB, and all of them together are under 1 MB. */
enum {
	MAX_SOURCE_SIZE = 32 << 10,
	MAX_SOURCE_IN_ALL = 4 << 20,
	MAX_PARTS = 2048,
};

struct program_builder {
	struct pd_compiler compiler;
	const char *next; /* In the format string. */
	PD_VECTOR(struct pd_print_step) steps;
	uint64_t fields_shown;
	uint64_t fields_hidden; /* In unknown values. */
};

static const struct pd_expression *next_argument(struct program_builder *b)
{
	struct pd_compiler *c = &b->compiler;
	if (!pd_accept(c, ","))
		pd_refuse(c);
	c->fields_named = 0;
	struct pd_expression e = pd_parse_expression(c);
	*(e.kind == PD_VALUE_UNKNOWN ? &b->fields_hidden : &b->fields_shown) |= c->fields_named;
	return pd_keep_expression(c, e);
}

static bool skip(struct program_builder *b, char wanted)
{
	bool found = *b->next == wanted;
	b->next += found;
	return found;
}

static void parse_flags(struct program_builder *b, struct pd_print_step *step)
{
	for (; *b->next && strchr("-0#+ ", *b->next); b->next++) {
		step->left |= *b->next == '-';
		step->zeros |= *b->next == '0';
		step->alternate |= *b->next == '#';
		if (*b->next == '+' || (*b->next == ' ' && !step->sign))
			step->sign = *b->next;
	}
}

/** A width or a precision. */
static const struct pd_expression *parse_size(struct program_builder *b)
{
	if (skip(b, '*')) {
		const struct pd_expression *e = next_argument(b);
		if (e && e->kind != PD_VALUE_NUMBER)
			pd_refuse(&b->compiler);
		return e;
	}
	uint64_t size = 0;
	for (; *b->next >= '0' && *b->next <= '9'; b->next++)
		size = PD_MIN(10 * size + (*b->next - '0'), INT32_MAX);
	return pd_keep_expression(&b->compiler, pd_make_constant(size, PD_C_INT));
}

static uint8_t parse_length(struct program_builder *b)
{
	if (skip(b, 'h'))
		return skip(b, 'h') ? 1 : 2;
	if (skip(b, 'l'))
		return skip(b, 'l') ? 8 : b->compiler.long_type.size;
	if (skip(b, 'z') || skip(b, 'Z') || skip(b, 't'))
		return b->compiler.long_type.size;
	return skip(b, 'L') || skip(b, 'j') ? 8 : 4;
}

/** As in the kernel, all letters and digits after %p belong to it. */
static enum pd_print_conversion parse_pointer(struct program_builder *b, struct pd_print_step *step)
{
	size_t length =
		strspn(b->next, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789");
	memcpy(step->extension, b->next, PD_MIN(length, sizeof(step->extension) - 1));
	b->next += length;
	step->type = b->compiler.long_type;
	if (step->value && step->value->kind == PD_VALUE_ARRAY)
		return PD_PRINT_POINTEE;
	return length && strchr("sSfFB", step->extension[0]) ? PD_PRINT_SYMBOL : PD_PRINT_POINTER;
}

static enum pd_print_conversion parse_letter(struct program_builder *b, struct pd_print_step *step)
{
	step->type.is_signed = skip(b, 'd') || skip(b, 'i');
	return step->type.is_signed ? PD_PRINT_SIGNED
	       : skip(b, 'u')	    ? PD_PRINT_UNSIGNED
	       : skip(b, 'x')	    ? PD_PRINT_HEX
	       : skip(b, 'X')	    ? PD_PRINT_UPPER_HEX
	       : skip(b, 'o')	    ? PD_PRINT_OCTAL
	       : skip(b, 'c')	    ? PD_PRINT_CHARACTER
	       : skip(b, 's')	    ? PD_PRINT_TEXT
	       : skip(b, 'p')	    ? parse_pointer(b, step)
				    : PD_PRINT_NOTHING;
}

static bool suits_its_value(const struct pd_print_step *step)
{
	switch (step->conversion) {
	case PD_PRINT_NOTHING:
		return false;
	case PD_PRINT_TEXT:
	case PD_PRINT_POINTEE:
		return true;
	default:
		return step->value->kind == PD_VALUE_NUMBER;
	}
}

static void parse_conversion(struct program_builder *b, struct pd_print_step *step)
{
	const char *start = b->next;
	parse_flags(b, step);
	if (*b->next == '*' || (*b->next >= '1' && *b->next <= '9'))
		step->width = parse_size(b);
	if (skip(b, '.'))
		step->precision = parse_size(b);
	step->is_plain = b->next == start;
	step->type.size = parse_length(b);
	step->value = next_argument(b);
	step->conversion = parse_letter(b, step);
	if (b->compiler.refused)
		return;
	if (step->conversion && step->value->kind == PD_VALUE_UNKNOWN)
		step->conversion = PD_PRINT_UNKNOWN;
	else if (!suits_its_value(step))
		pd_refuse(&b->compiler);
}

static void add_steps(struct program_builder *b)
{
	struct pd_compiler *c = &b->compiler;
	while (*b->next && pd_spend_parts(c, 1)) {
		struct pd_bytes text = { (const uint8_t *)b->next, strcspn(b->next, "%") };
		struct pd_print_step step = { 0 };
		b->next += text.size;
		bool converts = skip(b, '%');
		if (converts && skip(b, '%'))
			text.size++;
		else if (converts)
			parse_conversion(b, &step);
		step.text = pd_keep_text(c, text);
		(void)pd_push(&b->steps, step, c->err);
	}
}

bool pd_compile_print(struct pd_print_context *context, struct pd_trace_format *format,
		      struct pd_bytes source, struct pd_error *err)
{
	if (source.size > MAX_SOURCE_SIZE || context->text_size > MAX_SOURCE_IN_ALL)
		return true;
	context->text_size += source.size;
	struct program_builder b = { { format,
				       { context->long_size },
				       { .rest = source },
				       .parts_left = MAX_PARTS,
				       .arena = context->arena,
				       .err = err } };
	struct pd_compiler *c = &b.compiler;
	PD_AUTO_FREE pd_buffer string = { 0 };
	pd_next_token(&c->tokens);
	pd_parse_strings(c, &string);
	/* The line that it is part of has its own end. */
	if (string.count && string.items[string.count - 1] == '\n')
		string.count--;
	if (!pd_push(&string, '\0', err))
		return false;
	b.next = (const char *)string.items;
	add_steps(&b);
	/* An unknown value may be left out only if no field is lost with it. */
	if (b.steps.count && !c->refused && c->tokens.kind == PD_TOKEN_END &&
	    !(b.fields_hidden & ~b.fields_shown)) {
		struct pd_bytes steps = { (const uint8_t *)b.steps.items,
					  b.steps.count * sizeof(*b.steps.items) };
		format->print.steps = (const void *)pd_arena_copy(context->arena, steps, err);
		format->print.step_count = b.steps.count;
	}
	free(b.steps.items);
	return !pd_failed(err);
}
