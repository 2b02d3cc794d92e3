#include "trace/print/print.h"

#include "base/escape.h"
#include "symbols/binaries.h"
#include "trace/decoding.h"
#include "trace/print/text.h"

enum {
	MAX_WIDTH = 256,
	MAX_SYMBOL_NAME = 512, /* The kernel's own limit. */
	LEAST_BUDGET = 1024,
};

struct printer {
	struct pd_out *out;
	struct pd_evaluation evaluation;
	const struct pd_tracepoints *tracepoints;
	const struct pd_sample *sample;
};

/** For the text of a program, which has slack behind it. */
PD_INLINE void put_literal(struct pd_out *out, struct pd_bytes text)
{
	char *at = pd_out_room(out, text.size);
	if (at && text.size <= PD_OUT_SLACK)
		memcpy(at, text.data, PD_OUT_SLACK);
	else if (at)
		memcpy(at, text.data, text.size);
	out->size += text.size;
}

static void put_prefixed_hex(struct pd_out *out, uint64_t value)
{
	pd_out_string(out, "0x");
	pd_out_hex(out, value);
}

/** Most strings are a task's name: 16 bytes with a NUL among them, and nothing to escape. */
PD_INLINE void put_string(struct pd_out *out, struct pd_bytes data)
{
	int8_t c __attribute__((vector_size(16)));
	uint64_t halves[2];
	if (data.size >= sizeof(c)) {
		memcpy(&c, data.data, sizeof(c));
		c = (c < ' ') | (c == 0x7f) | (c == '"') | (c == '\\');
		memcpy(halves, &c, sizeof(c));
		uint64_t marks = le64toh(halves[0] ?: halves[1]);
		size_t length =
			marks ? (size_t)__builtin_ctzll(marks) / 8 + (halves[0] ? 0 : 8) : 0;
		if (data.data[length] == '\0') {
			char *at = pd_out_room(out, sizeof(c));
			if (at)
				memcpy(at, data.data, sizeof(c));
			out->size += length;
			return;
		}
	}
	pd_out_escaped(out, pd_until_nul(data), "");
}

/** A pointer to one of the kernel's constant strings, which the capture lists. */
static void put_kernel_string(struct printer *p, uint64_t address)
{
	const struct pd_bytes *text = pd_map_find(&p->tracepoints->strings, address);
	if (text)
		pd_out_escaped_except(p->out, *text, "\"\\");
	else
		pd_out_hex(p->out, address);
}

static void put_flags(struct pd_out *out, const struct pd_expression *e, uint64_t value)
{
	bool follows = false;
	for (const struct pd_value_name *name = e->names; value && name < e->names + e->name_count;
	     name++) {
		if (!name->value || (value & name->value) != name->value)
			continue;
		if (follows)
			put_literal(out, e->text);
		put_literal(out, name->text);
		value &= ~name->value;
		follows = true;
	}
	if (value && follows)
		put_literal(out, e->text);
	if (value)
		put_prefixed_hex(out, value);
}

static void put_symbolic(struct pd_out *out, const struct pd_expression *e, uint64_t value)
{
	for (size_t i = 0; i < e->name_count; i++) {
		if (e->names[i].value == value) {
			put_literal(out, e->names[i].text);
			return;
		}
	}
	put_prefixed_hex(out, value);
}

static struct pd_bitmap bitmap_of(struct printer *p, const struct pd_expression *array)
{
	return (struct pd_bitmap){ pd_evaluate_array(&p->evaluation, array),
				   p->tracepoints->long_size, p->evaluation.big_endian };
}

static void put_array(struct printer *p, const struct pd_expression *e)
{
	struct pd_evaluation *evaluation = &p->evaluation;
	struct pd_bytes data = pd_evaluate_array(evaluation, e->operands[0]);
	uint64_t count = pd_evaluate(evaluation, e->operands[1]);
	uint64_t size = e->operation == PD_OP_LIST ? pd_evaluate(evaluation, e->operands[2]) : 1;
	if (size == 0 || size > 8 || count > data.size / size) {
		evaluation->failed = true;
	} else if (e->operation == PD_OP_HEX) {
		pd_out_separated_hex(p->out, (struct pd_bytes){ data.data, count }, e->text);
	} else {
		for (size_t i = 0; i < count; i++) {
			pd_out_string(p->out, i ? " " : "");
			pd_out_uint(p->out,
				    pd_load(data.data + i * size, size, evaluation->big_endian));
		}
	}
}

PD_INLINE const struct pd_expression *choose_text(struct printer *p, const struct pd_expression *e)
{
	while (e->kind == PD_VALUE_TEXT && e->operation == PD_OP_CHOOSE)
		e = e->operands[pd_evaluate(&p->evaluation, e->operands[0]) ? 1 : 2];
	return e;
}

static void put_text(struct printer *p, const struct pd_expression *e)
{
	struct pd_evaluation *evaluation = &p->evaluation;
	e = choose_text(p, e);
	if (e->kind == PD_VALUE_ARRAY)
		put_string(p->out, pd_evaluate_array(evaluation, e));
	else if (e->kind == PD_VALUE_NUMBER)
		put_kernel_string(p, pd_evaluate(evaluation, e));
	else if (e->operation == PD_OP_STRING)
		put_literal(p->out, e->text);
	else if (e->operation == PD_OP_FLAGS || e->operation == PD_OP_SYMBOLIC)
		(e->operation == PD_OP_FLAGS ? put_flags : put_symbolic)(
			p->out, e,
			pd_convert(pd_evaluate(evaluation, e->operands[0]), e->operand_type));
	else if (e->operation == PD_OP_BITMASK)
		pd_out_bitmask(p->out, bitmap_of(p, e->operands[0]));
	else
		put_array(p, e);
}

/** Other text than a field's is escaped already, and so cannot be cut at any byte. */
static void put_clipped_text(struct printer *p, const struct pd_expression *e, uint64_t most)
{
	size_t start = p->out->size;
	e = choose_text(p, e);
	if (e->kind == PD_VALUE_ARRAY) {
		struct pd_bytes data = pd_evaluate_array(&p->evaluation, e);
		put_string(p->out, (struct pd_bytes){ data.data, PD_MIN(data.size, most) });
	} else if (most) {
		put_text(p, e);
		p->evaluation.failed |= p->out->size - start > most;
	}
}

/** False only when memory runs out. */
static bool find_symbol(const struct printer *p, uint64_t address, struct pd_place *place)
{
	struct pd_job job = { 0 };
	const struct pd_tasks *tasks = pd_tasks_of(p->tracepoints->capture, &job);
	struct pd_binaries *binaries = pd_binaries_of(p->tracepoints->capture, &job);
	if (!tasks || !binaries)
		return false;
	pd_epoch epoch = pd_epoch_of(tasks, p->sample->who.time, UINT64_MAX);
	const struct pd_region *region = pd_locate(&tasks->kernel, address, epoch).region;
	return !region || pd_resolve(binaries, region, address, place, &job);
}

static void put_symbol(struct printer *p, const struct pd_print_step *step, uint64_t address)
{
	struct pd_place place = { 0 };
	p->out->failed |= !find_symbol(p, address, &place);
	if (!place.symbol) {
		put_prefixed_hex(p->out, address);
		return;
	}
	struct pd_bytes name = place.symbol->name;
	pd_out_escaped(p->out, (struct pd_bytes){ name.data, PD_MIN(name.size, MAX_SYMBOL_NAME) },
		       "");
	if (step->extension[0] != 's' && step->extension[0] != 'f') {
		pd_out_char(p->out, '+');
		put_prefixed_hex(p->out, place.symbol_offset);
	}
}

PD_INLINE uint64_t number_of(struct printer *p, const struct pd_print_step *step)
{
	return pd_convert(pd_evaluate(&p->evaluation, step->value), step->type);
}

/** A width or a precision; negative if there is none. */
static int64_t size_of(struct printer *p, const struct pd_expression *size)
{
	return size ? (int32_t)pd_evaluate(&p->evaluation, size) : -1;
}

static void put_spaces(struct pd_out *out, int64_t count)
{
	if (count > 0)
		pd_out_repeat(out, ' ', (size_t)count);
}

/** Any integer conversion, without the spaces around it. */
static void put_integer(struct printer *p, const struct pd_print_step *step, int64_t width)
{
	const char *digits =
		step->conversion == PD_PRINT_UPPER_HEX ? "0123456789ABCDEF" : "0123456789abcdef";
	unsigned base = step->conversion <= PD_PRINT_UNSIGNED ? 10
			: step->conversion == PD_PRINT_OCTAL  ? 8
							      : 16;
	uint64_t value = number_of(p, step);
	int64_t least = size_of(p, step->precision);
	char prefix[3] = { step->type.is_signed ? step->sign : 0 };
	if (step->type.is_signed && (int64_t)value < 0) {
		prefix[0] = '-';
		value = -value;
	} else if (step->alternate && value && base != 10) {
		prefix[0] = '0';
		prefix[1] = base == 8 ? '\0' : step->conversion == PD_PRINT_HEX ? 'x' : 'X';
	}
	if (least < 0)
		least = step->zeros && !step->left ? PD_MAX(width - (int64_t)strlen(prefix), 1) : 1;
	char text[MAX_WIDTH];
	char *end = text + sizeof(text);
	char *at = end;
	p->evaluation.failed |= least > MAX_WIDTH;
	for (; value && base == 16; value >>= 4)
		*--at = digits[value & 15];
	for (; value; value /= base)
		*--at = digits[value % base];
	while (at > text && end - at < least)
		*--at = '0';
	pd_out_string(p->out, prefix);
	pd_out_write(p->out, at, (size_t)(end - at));
}

static void put_unpadded(struct printer *p, const struct pd_print_step *step, int64_t width)
{
	switch (step->conversion) {
	case PD_PRINT_TEXT:
		put_clipped_text(p, step->value, (uint64_t)size_of(p, step->precision));
		break;
	case PD_PRINT_CHARACTER:
		put_string(p->out, (struct pd_bytes){ &(uint8_t){ number_of(p, step) }, 1 });
		break;
	case PD_PRINT_POINTER: {
		uint64_t address = number_of(p, step);
		if (address)
			put_prefixed_hex(p->out, address);
		else
			pd_out_string(p->out, "(nil)");
		break;
	}
	case PD_PRINT_SYMBOL:
		put_symbol(p, step, number_of(p, step));
		break;
	case PD_PRINT_UNKNOWN:
		pd_out_char(p->out, '?');
		break;
	default:
		put_integer(p, step, width);
	}
}

static void put_padded(struct printer *p, const struct pd_print_step *step)
{
	struct pd_out *out = p->out;
	int64_t width = step->width ? size_of(p, step->width) : 0;
	if (step->conversion == PD_PRINT_POINTEE) {
		p->evaluation.failed |= !pd_out_pointee(
			out, step->extension, bitmap_of(p, step->value), step->width ? width : -1);
		return;
	}
	bool left = step->left || width < 0;
	width = width < 0 ? -width : width;
	if (width > MAX_WIDTH) {
		p->evaluation.failed = true;
		return;
	}
	size_t start = out->size;
	put_unpadded(p, step, width);
	int64_t missing = width - (int64_t)(out->size - start);
	if (missing > 0 && !left) {
		out->size = start;
		put_spaces(out, missing);
		put_unpadded(p, step, width);
	} else {
		put_spaces(out, missing);
	}
}

PD_INLINE void put_step(struct printer *p, const struct pd_print_step *step)
{
	put_literal(p->out, step->text);
	if (step->is_plain && step->conversion == PD_PRINT_SIGNED)
		pd_out_int(p->out, (int64_t)number_of(p, step));
	else if (step->is_plain && step->conversion == PD_PRINT_UNSIGNED)
		pd_out_uint(p->out, number_of(p, step));
	else if (step->is_plain && step->conversion == PD_PRINT_HEX)
		pd_out_hex(p->out, number_of(p, step));
	else if (step->is_plain && step->conversion == PD_PRINT_TEXT)
		put_text(p, step->value);
	else if (step->conversion != PD_PRINT_NOTHING)
		put_padded(p, step);
}

bool pd_print_payload(struct pd_out *out, const struct pd_tracepoints *tracepoints,
		      const struct pd_trace_format *format, const struct pd_sample *sample)
{
	const struct pd_print_program *program = &format->print;
	if (program->step_count == 0 || sample->raw.size < format->fixed_size)
		return false;
	struct printer p = { out, { sample->raw, format->big_endian }, tracepoints, sample };
	size_t start = out->size;
	size_t limit = start + LEAST_BUDGET + PD_BUDGET_PER_BYTE * sample->raw.size;
	for (size_t i = 0; i < program->step_count; i++) {
		put_step(&p, &program->steps[i]);
		if (p.evaluation.failed || out->size > limit) {
			out->size = start;
			return false;
		}
	}
	return true;
}
