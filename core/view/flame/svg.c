/*
 * A graph as SVG. It is a whole picture without its script, which reads the boxes back from the
 * document: nothing from a capture goes anywhere but into escaped text.
 */
#include "format/records/event_unit.h"
#include "view/flame/assets.h"
#include "view/flame/graph.h"
#include "view/profile/columns.h"

/* In pixels. Widths are shares of the window's; the picture's labels are cut for the usual one. */
enum {
	USUAL_WIDTH = 1200,
	LETTER_WIDTH = 7,
	ROW_HEIGHT = 18,
	TITLE_HEIGHT = 28,
	MARGIN = 12,
};

enum {
	LONGEST_TITLE = 400,
	WHOLE_NAMES = 8 << 20, /* After so many bytes, names are cut like titles. */
	SHADES = 8,
	SHARE_STEPS = 100000000,
};

struct change {
	const char *style;
	const char *mark; /* So that colour is not the only sign. */
};

static bool is_diff(const struct pd_graph *graph)
{
	return graph->units[PD_BASE];
}

static const uint64_t *totals_of(const struct pd_graph *graph)
{
	return graph->top_down.boxes.items[0].weight;
}

static struct pd_bytes title_of(const struct pd_graph *graph)
{
	return (struct pd_bytes){ (const uint8_t *)graph->title.data, graph->title.size };
}

/** Valid UTF-8 as XML text, cut with an ellipsis past a size. */
static void put_xml(struct pd_out *out, struct pd_bytes text, size_t most)
{
	size_t end = text.size > most ? most - 1 : text.size;
	while (end < text.size && end > 0 && (text.data[end] & 0xc0) == 0x80)
		end--;
	for (size_t i = 0; i < end; i++) {
		if (text.data[i] == '<')
			pd_out_string(out, "&lt;");
		else if (text.data[i] == '>')
			pd_out_string(out, "&gt;");
		else if (text.data[i] == '&')
			pd_out_string(out, "&amp;");
		else
			pd_out_char(out, (char)text.data[i]);
	}
	if (end < text.size)
		pd_out_string(out, "…");
}

static void put_thousands(struct pd_out *out, uint64_t number)
{
	uint64_t place = 1;
	while (number / place >= 1000)
		place *= 1000;
	pd_out_uint(out, number / place);
	while ((place /= 1000) > 0) {
		pd_out_char(out, ',');
		pd_out_digits(out, number / place % 1000, 3);
	}
}

/** "1,200 cycles" or "1.25 s", as amount() in boxes.js has it. */
static void put_amount(struct pd_out *out, uint64_t weight, const char *unit)
{
	static const char *const symbols[] = { "ns", "µs", "ms", "s" };
	if (strcmp(unit, PD_NANOSECONDS) != 0) {
		put_thousands(out, weight);
		pd_out_printf(out, " %s", unit);
		return;
	}
	size_t scale = 0;
	double value = (double)weight;
	for (; value >= 1000 && scale + 1 < PD_COUNT(symbols); scale++)
		value /= 1000;
	uint64_t hundredths = (uint64_t)(value * 100 + 0.5);
	pd_out_uint(out, hundredths / 100);
	if (hundredths % 100)
		pd_out_printf(out, ".%02" PRIu64, hundredths % 100);
	pd_out_printf(out, " %s", symbols[scale]);
}

/** The same steps as changeOf() in boxes.js. */
static struct change change_of(const struct pd_box *box, const uint64_t totals[PD_SIDES])
{
	static const char *const grew[] = { "grew1", "grew2", "grew3" };
	static const char *const shrank[] = { "shrank1", "shrank2", "shrank3" };
	if (box->weight[PD_NOW] && !box->weight[PD_BASE])
		return (struct change){ "new", "▲ " };
	if (!box->weight[PD_NOW])
		return box->weight[PD_BASE] ? (struct change){ "gone", "▼ " }
					    : (struct change){ "same", "" };
	double now = (double)box->weight[PD_NOW] / (double)totals[PD_NOW];
	double base = (double)box->weight[PD_BASE] / (double)totals[PD_BASE];
	double ratio = PD_MAX(now / base, base / now);
	if (ratio < 1.05)
		return (struct change){ "same", "" };
	size_t step = (ratio >= 1.25) + (ratio >= 2);
	return now > base ? (struct change){ grew[step], "▲ " }
			  : (struct change){ shrank[step], "▼ " };
}

/** A name has the same colour in every graph. */
static void put_style(struct pd_out *out, const struct pd_graph *graph, const struct pd_box *box)
{
	if (is_diff(graph)) {
		pd_out_string(out, change_of(box, totals_of(graph)).style);
	} else if (box->kind == PD_THREAD_BOX) {
		pd_out_string(out, "thread");
	} else if (box->kind == PD_UNNAMED_BOX) {
		pd_out_string(out, "unknown");
	} else {
		pd_out_string(out, box->kind == PD_KERNEL_BOX ? "kernel" : "user");
		pd_out_uint(out, (pd_hash(graph->names.list.items[box->name], 0) >> 32) % SHADES);
	}
	if (box->inlined)
		pd_out_string(out, " inlined");
}

/** The start tag of a box, with all that the script needs. */
static void open_box(struct pd_out *out, const struct pd_graph *graph, const struct pd_box *box)
{
	pd_out_string(out, "<g class=\"");
	put_style(out, graph, box);
	pd_out_printf(out, "\" data-name=\"%" PRIu32 "\" data-box=\"%d %" PRIu64 " %" PRIu64 "\"",
		      box->name, box->depth, box->start[PD_NOW], box->weight[PD_NOW]);
	if (is_diff(graph))
		pd_out_printf(out, " data-base=\"%" PRIu64 " %" PRIu64 "\"", box->start[PD_BASE],
			      box->weight[PD_BASE]);
	pd_out_char(out, '>');
}

static void put_weight(struct pd_out *out, const struct pd_graph *graph, const struct pd_box *box,
		       enum pd_side side)
{
	put_amount(out, box->weight[side], graph->units[side]);
	pd_out_string(out, ", ");
	pd_out_percent(out, box->weight[side], totals_of(graph)[side], 2, 0);
}

static void put_title(struct pd_out *out, const struct pd_graph *graph, const struct pd_box *box)
{
	pd_out_string(out, "<title>");
	put_xml(out, graph->names.list.items[box->name], LONGEST_TITLE);
	pd_out_string(out, " (");
	if (is_diff(graph)) {
		pd_out_string(out, "base ");
		put_weight(out, graph, box, PD_BASE);
		pd_out_string(out, "; now ");
	}
	put_weight(out, graph, box, PD_NOW);
	pd_out_string(out, ")</title>");
}

static void put_share(struct pd_out *out, const char *attribute, double share)
{
	pd_out_string(out, attribute);
	pd_out_string(out, "=\"");
	pd_out_percent(out, (uint64_t)(share * SHARE_STEPS), SHARE_STEPS, 3, 0);
	pd_out_char(out, '"');
}

static void put_shape(struct pd_out *out, const struct pd_graph *graph, const struct pd_box *box,
		      size_t y)
{
	double x = pd_joint_share(box->start, totals_of(graph));
	put_share(out, "<rect x", x);
	put_share(out, " width", box->width);
	pd_out_printf(out, " y=\"%zu\" height=\"%d\" rx=\"2\"/>", y, ROW_HEIGHT - 1);

	const char *mark = is_diff(graph) ? change_of(box, totals_of(graph)).mark : "";
	size_t letters = (size_t)(box->width * USUAL_WIDTH / LETTER_WIDTH);
	size_t taken = *mark ? 3 : 1; /* By the mark and the margin. */
	if (letters < taken + 3)
		return;
	put_share(out, "<text x", x);
	pd_out_printf(out, " y=\"%zu\" dx=\"4\" dy=\"12.5\">%s", y, mark);
	put_xml(out, graph->names.list.items[box->name], letters - taken);
	pd_out_string(out, "</text>");
}

static void put_total(struct pd_out *out, const struct pd_graph *graph, enum pd_side side)
{
	if (strcmp(graph->units[side], "samples") != 0) {
		put_amount(out, totals_of(graph)[side], graph->units[side]);
		pd_out_string(out, " in ");
	}
	put_amount(out, graph->samples[side], graph->samples[side] == 1 ? "sample" : "samples");
}

static void put_totals(struct pd_out *out, const struct pd_graph *graph)
{
	if (is_diff(graph)) {
		pd_out_string(out, "Base: ");
		put_total(out, graph, PD_BASE);
		pd_out_string(out, ". Now: ");
	}
	put_total(out, graph, PD_NOW);
	if (graph->top_down.left_out)
		pd_out_printf(out,
			      "<tspan>; %" PRIu64
			      " boxes are too narrow or too deep to draw</tspan>",
			      graph->top_down.left_out);
}

static void open_line(struct pd_out *out, const char *style, size_t number)
{
	pd_out_printf(out, "<text class=\"%s\" x=\"1%%\" y=\"%zu\">", style,
		      TITLE_HEIGHT + number * ROW_HEIGHT);
}

static void put_heading(struct pd_out *out, const struct pd_graph *graph)
{
	open_line(out, "title", 0);
	put_xml(out, title_of(graph), LONGEST_TITLE);
	pd_out_string(out, "</text>\n");
	open_line(out, "totals", 1);
	put_totals(out, graph);
	pd_out_string(out, "</text>\n");
	for (size_t i = 0; i < graph->lacks.list.count; i++) {
		open_line(out, "lacks", 2 + i);
		put_xml(out, graph->lacks.list.items[i], SIZE_MAX);
		pd_out_string(out, "</text>\n");
	}
}

static void put_picture(struct pd_out *out, const struct pd_graph *graph, size_t top, size_t rows)
{
	pd_out_string(out, "<g id=\"picture\"><rect class=\"paper\" width=\"100%\" "
			   "height=\"100%\"/>\n");
	put_heading(out, graph);
	pd_out_printf(out,
		      "<svg id=\"top-down\" class=\"boxes\" x=\"1%%\" y=\"%zu\" width=\"98%%\" "
		      "data-left-out=\"%" PRIu64 "\">\n",
		      top, graph->top_down.left_out);
	pd_each(box, &graph->top_down.boxes) {
		open_box(out, graph, box);
		put_title(out, graph, box);
		put_shape(out, graph, box, (rows - 1 - box->depth) * ROW_HEIGHT);
		pd_out_string(out, "</g>\n");
	}
	pd_out_string(out, "</svg></g>\n");
}

/** What only the script shows. */
static void put_definitions(struct pd_out *out, const struct pd_graph *graph)
{
	pd_out_printf(out, "<metadata><g id=\"bottom-up\" data-left-out=\"%" PRIu64 "\">\n",
		      graph->bottom_up.left_out);
	pd_each(box, &graph->bottom_up.boxes) {
		open_box(out, graph, box);
		pd_out_string(out, "</g>\n");
	}
	pd_out_string(out, "</g><g id=\"names\">\n");
	size_t start = out->size;
	pd_each(name, &graph->names.list) {
		pd_out_string(out, "<desc>");
		put_xml(out, *name, out->size - start < WHOLE_NAMES ? SIZE_MAX : LONGEST_TITLE);
		pd_out_string(out, "</desc>\n");
	}
	pd_out_string(out, "</g></metadata>\n");
}

void pd_put_graph_as_svg(struct pd_out *out, const struct pd_graph *graph)
{
	size_t top = TITLE_HEIGHT + (1 + graph->lacks.list.count) * ROW_HEIGHT + MARGIN;
	size_t rows = 0;
	pd_each(box, &graph->top_down.boxes)
		rows = PD_MAX(rows, (size_t)box->depth + 1);
	pd_out_printf(out,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%zu\" "
		      "data-unit=\"%s\"",
		      top + rows * ROW_HEIGHT + MARGIN, graph->units[PD_NOW]);
	if (is_diff(graph))
		pd_out_printf(out, " data-base-unit=\"%s\"", graph->units[PD_BASE]);
	pd_out_string(out, ">\n<title>");
	put_xml(out, title_of(graph), LONGEST_TITLE);
	pd_out_string(out,
		      " flame graph</title>\n<style><![CDATA[\n" PD_FLAME_STYLE "]]></style>\n");
	put_picture(out, graph, top, rows);
	put_definitions(out, graph);
	pd_out_string(out, "<script><![CDATA[\n\"use strict\";\n{\n" PD_FLAME_SCRIPT
			   "}\n]]></script>\n</svg>\n");
}
