/* Parses the C of a `print fmt` by recursive descent. */
#include "base/cleanup.h"
#include "trace/print/compiler.h"

enum {
	MAX_WORD = 128
};

bool pd_accept(struct pd_compiler *c, const char *token)
{
	bool found = pd_token_is(&c->tokens, token);
	if (found)
		pd_next_token(&c->tokens);
	return found;
}

static void expect(struct pd_compiler *c, const char *token)
{
	if (!pd_accept(c, token))
		pd_refuse(c);
}

/** Old kernels name members of structs, as in ret.func, and such a field is called ret_func. */
static const struct pd_trace_field *parse_field_name(struct pd_compiler *c)
{
	char name[MAX_WORD] = "";
	size_t size = 0;
	do {
		struct pd_bytes word = c->tokens.text;
		if (c->tokens.kind != PD_TOKEN_NAME || size + word.size >= sizeof(name))
			return NULL;
		memcpy(name + size, word.data, word.size);
		size += word.size;
		name[size++] = '_';
		pd_next_token(&c->tokens);
	} while (pd_accept(c, "."));
	name[size - 1] = '\0';
	const struct pd_trace_field *field = pd_find_field(c->format, name);
	if (field)
		c->fields_named |= PD_BIT((field - c->format->fields.items) % 64);
	return field;
}

static struct pd_expression parse_field(struct pd_compiler *c)
{
	const struct pd_trace_field *field = parse_field_name(c);
	if (!field)
		return pd_refuse(c);
	struct pd_integer_type type = { field->element_size <= 8 ? field->element_size : 1,
					field->kind == PD_TRACE_SIGNED };
	enum pd_value_kind kind = pd_is_number_field(field) ? PD_VALUE_NUMBER : PD_VALUE_ARRAY;
	return (struct pd_expression){ kind, PD_OP_FIELD, type, .field = field };
}

/** Passes what cannot be run, up to the parenthesis that closes an open one. */
static struct pd_expression skip_to_close(struct pd_compiler *c)
{
	for (size_t open = 1; open;) {
		if (c->tokens.kind == PD_TOKEN_END)
			return pd_refuse(c);
		open += pd_token_is(&c->tokens, "(");
		open -= pd_token_is(&c->tokens, ")");
		if (c->tokens.kind == PD_TOKEN_NAME && c->tokens.text.size < MAX_WORD)
			parse_field_name(c);
		else
			pd_next_token(&c->tokens);
	}
	return PD_UNKNOWN_VALUE;
}

static struct pd_expression parse_number(struct pd_compiler *c)
{
	char text[MAX_WORD] = "";
	char *suffix;
	memcpy(text, c->tokens.text.data, PD_MIN(c->tokens.text.size, sizeof(text) - 1));
	pd_next_token(&c->tokens);
	uint64_t value = strtoull(text, &suffix, 0);
	if (suffix[strspn(suffix, "uUlL")])
		return pd_refuse(c);
	struct pd_integer_type type = { 4, !strpbrk(suffix, "uU") };
	if (strpbrk(suffix, "lL"))
		type.size = strcasestr(suffix, "ll") ? 8 : c->long_type.size;
	if (value > (type.is_signed && text[0] != '0' ? INT32_MAX : UINT32_MAX))
		type.size = 8;
	type.is_signed &= value < PD_BIT(8 * type.size - 1);
	return pd_make_constant(value, type);
}

static struct pd_bytes take_quoted(struct pd_compiler *c)
{
	struct pd_bytes inside = { c->tokens.text.data + 1, c->tokens.text.size - 2 };
	pd_next_token(&c->tokens);
	return inside;
}

void pd_parse_strings(struct pd_compiler *c, pd_buffer *text)
{
	while (c->tokens.kind == PD_TOKEN_STRING) {
		for (struct pd_bytes rest = take_quoted(c); rest.size;) {
			uint8_t character = pd_next_character(&rest);
			if (!pd_push(text, character, c->err))
				pd_refuse(c);
		}
	}
}

static struct pd_expression parse_string(struct pd_compiler *c)
{
	PD_AUTO_FREE pd_buffer text = { 0 };
	pd_parse_strings(c, &text);
	struct pd_bytes bytes = pd_until_nul((struct pd_bytes){ text.items, text.count });
	return (struct pd_expression){ PD_VALUE_TEXT, PD_OP_STRING,
				       .text = pd_keep_text(c, bytes) };
}

static bool is_string(const struct pd_expression *e)
{
	return e->kind == PD_VALUE_TEXT && e->operation == PD_OP_STRING;
}

/** `, { value, "name" }` and so on. One whose value is a kernel's enum is left out. */
static void parse_names(struct pd_compiler *c, struct pd_integer_type type, struct pd_expression *e)
{
	PD_AUTO_FREE PD_VECTOR(struct pd_value_name) names = { 0 };
	while (pd_accept(c, ",")) {
		if (!pd_accept(c, "{") || pd_accept(c, "}"))
			continue;
		struct pd_expression value = pd_parse_expression(c);
		expect(c, ",");
		struct pd_expression name = pd_parse_expression(c);
		expect(c, "}");
		struct pd_value_name entry = { pd_convert(value.constant, type), name.text };
		if (value.kind == PD_VALUE_NUMBER && value.operation == PD_OP_CONSTANT &&
		    is_string(&name) && pd_spend_parts(c, 1))
			(void)pd_push(&names, entry, c->err);
	}
	struct pd_bytes bytes = { (const uint8_t *)names.items, names.count * sizeof(*e->names) };
	e->names = (const void *)pd_arena_copy(c->arena, bytes, c->err);
	e->name_count = names.count;
}

static struct pd_expression parse_lookup(struct pd_compiler *c, enum pd_operation operation,
					 bool is_u64)
{
	struct pd_integer_type type = { is_u64 ? 8 : c->long_type.size };
	struct pd_expression e = { PD_VALUE_TEXT, operation, .operand_type = type };
	struct pd_expression value = pd_parse_expression(c);
	if (operation == PD_OP_FLAGS) {
		expect(c, ",");
		struct pd_expression separator = pd_parse_expression(c);
		if (!is_string(&separator))
			return pd_refuse(c);
		e.text = separator.text;
	}
	parse_names(c, type, &e);
	return pd_make_operation(c, e, "n", &value);
}

/** The arguments of a helper that prints an array. */
static struct pd_expression parse_printer(struct pd_compiler *c, enum pd_operation operation,
					  const char *kinds, const char *separator)
{
	struct pd_expression operands[3];
	for (size_t i = 0; kinds[i]; i++) {
		if (i > 0)
			expect(c, ",");
		operands[i] = pd_parse_expression(c);
	}
	struct pd_expression e = { PD_VALUE_TEXT, operation,
				   .text = pd_keep_text(c, pd_bytes_of(separator)) };
	return pd_make_operation(c, e, kinds, operands);
}

static struct pd_expression length_of(struct pd_compiler *c, struct pd_expression array)
{
	struct pd_expression e = { PD_VALUE_NUMBER, PD_OP_LENGTH, { 4 } };
	return pd_make_operation(c, e, "a", &array);
}

static struct pd_expression parse_dynamic_list(struct pd_compiler *c)
{
	struct pd_expression array = parse_field(c);
	expect(c, ",");
	struct pd_expression size = pd_parse_expression(c);
	struct pd_expression count = pd_make_binary(c, PD_OP_DIVIDE, length_of(c, array), size);
	return pd_make_operation(c, (struct pd_expression){ PD_VALUE_TEXT, PD_OP_LIST }, "ann",
				 (struct pd_expression[]){ array, count, size });
}

/** The arguments of one of the kernel's helpers. False if there is none of that name. */
static bool parse_helper(struct pd_compiler *c, struct pd_bytes name, struct pd_expression *e)
{
	bool is_u64 = pd_ends_with(name, "_u64");
	if (pd_starts_with(name, "__print_flags")) {
		*e = parse_lookup(c, PD_OP_FLAGS, is_u64);
	} else if (pd_starts_with(name, "__print_symbolic")) {
		*e = parse_lookup(c, PD_OP_SYMBOLIC, is_u64);
	} else if (pd_bytes_equal(name, pd_bytes_of("__print_hex"))) {
		*e = parse_printer(c, PD_OP_HEX, "an", " ");
	} else if (pd_bytes_equal(name, pd_bytes_of("__print_hex_str"))) {
		*e = parse_printer(c, PD_OP_HEX, "an", "");
	} else if (pd_bytes_equal(name, pd_bytes_of("__print_array"))) {
		*e = parse_printer(c, PD_OP_LIST, "ann", "");
	} else if (pd_bytes_equal(name, pd_bytes_of("__print_dynamic_array"))) {
		*e = parse_dynamic_list(c);
	} else if (pd_bytes_equal(name, pd_bytes_of("__builtin_expect"))) {
		*e = pd_parse_expression(c);
		expect(c, ",");
		pd_parse_expression(c);
	} else if (pd_starts_with(name, "__get_")) {
		*e = parse_field(c);
		if (pd_ends_with(name, "_len"))
			*e = length_of(c, *e);
		else if (pd_ends_with(name, "mask"))
			*e = pd_make_operation(
				c, (struct pd_expression){ PD_VALUE_TEXT, PD_OP_BITMASK }, "a", e);
	} else {
		return false;
	}
	return true;
}

struct type_name {
	struct pd_integer_type type; /* Or what it points to. The size is 0 if it is unknown. */
	bool is_pointer;
	bool is_certain; /* It cannot be a value's name. */
};

/** Passes `words *)`, if that follows. */
static bool parse_type(struct pd_compiler *c, struct type_name *result)
{
	struct pd_tokens ahead = c->tokens;
	char words[MAX_WORD] = "";
	char *end = words;
	for (; ahead.kind == PD_TOKEN_NAME; pd_next_token(&ahead)) {
		if (ahead.text.size + 2 > (size_t)(words + sizeof(words) - end))
			return false;
		end = mempcpy(stpcpy(end, *words ? " " : ""), ahead.text.data, ahead.text.size);
	}
	*result = (struct type_name){ pd_integer_type_of(words, c->long_type.size) };
	for (; pd_token_is(&ahead, "*"); pd_next_token(&ahead))
		result->is_pointer = true;
	if (end == words || !pd_token_is(&ahead, ")") || strcmp(words, "REC") == 0)
		return false;
	result->is_certain = result->is_pointer || result->type.size || strchr(words, ' ') ||
			     pd_ends_with(pd_bytes_of(words), "_t");
	pd_next_token(&ahead);
	c->tokens = ahead;
	return true;
}

static struct pd_expression parse_sizeof(struct pd_compiler *c)
{
	struct type_name name;
	size_t size;
	if (parse_type(c, &name)) {
		size = name.is_pointer ? c->long_type.size : name.type.size;
	} else {
		struct pd_expression e = pd_parse_expression(c);
		expect(c, ")");
		size = e.kind == PD_VALUE_ARRAY ? e.field->size : e.type.size;
	}
	return size ? pd_make_constant(size, c->long_type) : PD_UNKNOWN_VALUE;
}

static struct pd_expression parse_name(struct pd_compiler *c)
{
	struct pd_bytes name = c->tokens.text;
	struct pd_expression e;
	if (pd_accept(c, "REC"))
		return (struct pd_expression){ PD_VALUE_UNKNOWN, PD_OP_RECORD };
	if (pd_accept(c, "true"))
		return pd_make_constant(1, PD_C_INT);
	if (pd_accept(c, "false") || pd_accept(c, "NULL"))
		return pd_make_constant(0, PD_C_INT);
	pd_next_token(&c->tokens);
	if (!pd_accept(c, "("))
		return PD_UNKNOWN_VALUE;
	if (pd_bytes_equal(name, pd_bytes_of("sizeof")))
		return parse_sizeof(c);
	if (!parse_helper(c, name, &e))
		return skip_to_close(c);
	expect(c, ")");
	return e;
}

static struct pd_expression parse_unary(struct pd_compiler *c);

static struct pd_expression parse_cast(struct pd_compiler *c, struct type_name name)
{
	struct pd_expression e = parse_unary(c);
	if (!name.is_pointer)
		return name.type.size ? pd_make_cast(c, name.type, e) : e;
	if (e.kind == PD_VALUE_ARRAY && name.type.size)
		e.type = name.type;
	if (e.kind != PD_VALUE_NUMBER)
		return e;
	e = pd_make_cast(c, c->long_type, e);
	e.is_pointer = true;
	return e;
}

/** What follows an opening parenthesis. */
static struct pd_expression parse_group(struct pd_compiler *c)
{
	struct type_name name;
	if (pd_token_is(&c->tokens, "{"))
		return skip_to_close(c);
	if (parse_type(c, &name)) {
		bool operand_follows =
			c->tokens.kind > PD_TOKEN_END &&
			(c->tokens.kind != PD_TOKEN_OPERATOR || pd_token_is(&c->tokens, "("));
		return name.is_certain || operand_follows ? parse_cast(c, name) : PD_UNKNOWN_VALUE;
	}
	struct pd_expression e = pd_parse_expression(c);
	expect(c, ")");
	return e;
}

static struct pd_expression parse_primary(struct pd_compiler *c)
{
	switch (c->tokens.kind) {
	case PD_TOKEN_NUMBER:
		return parse_number(c);
	case PD_TOKEN_STRING:
		return parse_string(c);
	case PD_TOKEN_CHARACTER: {
		struct pd_bytes inside = take_quoted(c);
		return pd_make_constant(inside.size ? pd_next_character(&inside) : 0, PD_C_INT);
	}
	case PD_TOKEN_NAME:
		return parse_name(c);
	default:
		return pd_accept(c, "(") ? parse_group(c) : pd_refuse(c);
	}
}

static struct pd_expression parse_postfix(struct pd_compiler *c)
{
	struct pd_expression e = parse_primary(c);
	if (e.operation == PD_OP_RECORD && pd_accept(c, "->"))
		e = parse_field(c);
	while (pd_accept(c, "[")) {
		struct pd_expression operands[] = { e, pd_parse_expression(c) };
		expect(c, "]");
		e = (struct pd_expression){ PD_VALUE_NUMBER, PD_OP_ELEMENT, e.type };
		e = pd_make_operation(c, e, "an", operands);
	}
	return e;
}

/** A field's bytes, as for %pI4. */
static struct pd_expression address_of(struct pd_expression e)
{
	if (!e.field)
		return PD_UNKNOWN_VALUE;
	e.kind = PD_VALUE_ARRAY;
	return e;
}

static struct pd_expression parse_unary(struct pd_compiler *c)
{
	struct pd_expression e;
	if (c->depth >= PD_MAX_EXPRESSION_DEPTH)
		return pd_refuse(c);
	c->depth++;
	if (pd_accept(c, "-"))
		e = pd_make_binary(c, PD_OP_SUBTRACT, pd_make_constant(0, PD_C_INT),
				   parse_unary(c));
	else if (pd_accept(c, "~"))
		e = pd_make_binary(c, PD_OP_XOR, pd_make_constant(-1, PD_C_INT), parse_unary(c));
	else if (pd_accept(c, "!"))
		e = pd_make_binary(c, PD_OP_EQUAL, pd_make_constant(0, PD_C_INT), parse_unary(c));
	else if (pd_accept(c, "+"))
		e = parse_unary(c);
	else if (pd_accept(c, "&"))
		e = address_of(parse_unary(c));
	else
		e = parse_postfix(c);
	c->depth--;
	return e;
}

static const struct binary_operator {
	const char *token;
	int precedence;
	enum pd_operation operation;
} binary_operators[] = {
	{ "||", 1, PD_OP_EITHER },	{ "&&", 2, PD_OP_BOTH },     { "|", 3, PD_OP_OR },
	{ "^", 4, PD_OP_XOR },		{ "&", 5, PD_OP_AND },	     { "==", 6, PD_OP_EQUAL },
	{ "!=", 6, PD_OP_UNEQUAL },	{ "<", 7, PD_OP_LESS },	     { ">", 7, PD_OP_GREATER },
	{ "<=", 7, PD_OP_AT_MOST },	{ ">=", 7, PD_OP_AT_LEAST }, { "<<", 8, PD_OP_SHIFT_LEFT },
	{ ">>", 8, PD_OP_SHIFT_RIGHT }, { "+", 9, PD_OP_ADD },	     { "-", 9, PD_OP_SUBTRACT },
	{ "*", 10, PD_OP_MULTIPLY },	{ "/", 10, PD_OP_DIVIDE },   { "%", 10, PD_OP_REMAINDER },
};

static const struct binary_operator *accept_operator(struct pd_compiler *c, int least_precedence)
{
	for (size_t i = 0; i < PD_COUNT(binary_operators); i++) {
		const struct binary_operator *row = &binary_operators[i];
		if (row->precedence >= least_precedence && pd_accept(c, row->token))
			return row;
	}
	return NULL;
}

static struct pd_expression parse_binary(struct pd_compiler *c, int least_precedence)
{
	struct pd_expression e = parse_unary(c);
	for (const struct binary_operator *row; (row = accept_operator(c, least_precedence));) {
		c->depth++;
		e = pd_make_binary(c, row->operation, e, parse_binary(c, row->precedence + 1));
		c->depth--;
	}
	return e;
}

struct pd_expression pd_parse_expression(struct pd_compiler *c)
{
	struct pd_expression condition = parse_binary(c, 0);
	if (!pd_accept(c, "?"))
		return condition;
	c->depth++;
	struct pd_expression a = pd_parse_expression(c);
	expect(c, ":");
	struct pd_expression b = pd_parse_expression(c);
	c->depth--;
	return pd_make_choice(c, condition, a, b);
}
