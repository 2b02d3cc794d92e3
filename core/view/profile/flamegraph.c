/*
 * `flamegraph.svg`. It is a whole picture without its script, which reads the boxes back from the
 * document: nothing from a capture goes anywhere but into escaped text and attribute values.
 */
#include "base/escape.h"
#include "view/profile/columns.h"
#include "view/profile/flame.h"
#include "view/profile/flamegraph_assets.h"
#include "view/profile/views.h"

/* In pixels. Widths are shares of the window's; names are cut for this one until the script runs.
 */
enum {
	USUAL_WIDTH = 1200,
	LETTER_WIDTH = 7,
	ROW_HEIGHT = 18,
	HEADER_HEIGHT = 64,
	FOOTER_HEIGHT = 36,
	LEAST_ROWS = 4,
};

enum {
	BOXES_PER_CHUNK = 1024,
	LONGEST_NAME = 400,
	SHADES = 8,
};

static bool build(void *flame, const struct pd_query *query, struct pd_result_key key,
		  struct pd_job *job)
{
	return pd_lay_out_flame(flame, query, key.number, job);
}

static void deinit(void *flame)
{
	free(((struct pd_flame *)flame)->boxes.items);
}

static size_t footprint(const void *flame)
{
	return ((const struct pd_flame *)flame)->boxes.capacity * sizeof(struct pd_box);
}

/** Text that pd_out_escaped() has made valid, as XML, cut with an ellipsis past a size. */
static void put_xml(struct pd_out *out, const char *text, size_t size, size_t most)
{
	size_t end = size > most ? most - 1 : size;
	while (end < size && end > 0 && (text[end] & 0xc0) == 0x80)
		end--;
	for (size_t i = 0; i < end; i++) {
		if (text[i] == '<')
			pd_out_string(out, "&lt;");
		else if (text[i] == '>')
			pd_out_string(out, "&gt;");
		else if (text[i] == '&')
			pd_out_string(out, "&amp;");
		else if (text[i] == '"')
			pd_out_string(out, "&quot;");
		else
			pd_out_char(out, text[i]);
	}
	if (end < size)
		pd_out_string(out, "…");
}

static void put_raw_as_xml(struct pd_out *out, struct pd_bytes text)
{
	struct pd_out escaped = { 0 };
	pd_out_escaped(&escaped, pd_clip_name(text), "");
	if (escaped.failed)
		out->failed = true;
	else
		put_xml(out, escaped.data, escaped.size, LONGEST_NAME);
	pd_out_deinit(&escaped);
}

static size_t rows_of(const struct pd_flame *flame)
{
	return PD_MAX(flame->depth + 1, LEAST_ROWS);
}

/** A name has the same colour in every graph. */
static void put_style(struct pd_out *out, const struct pd_out *label,
		      const struct pd_function *function)
{
	if (!function) {
		pd_out_string(out, "thread");
	} else if (!function->has_symbol) {
		pd_out_string(out, "unknown");
	} else {
		struct pd_bytes name = { (const uint8_t *)label->data, label->size };
		pd_out_string(out, function->kind == PD_CODE_KERNEL ? "kernel" : "user");
		pd_out_uint(out, (pd_hash(name, 0) >> 32) % SHADES);
	}
}

/** `function` is NULL for a thread, and for the box under all of them. */
static void put_box(struct pd_out *out, const struct pd_flame *flame, const struct pd_box *box,
		    const struct pd_out *label, const struct pd_function *function)
{
	size_t y = (rows_of(flame) - 1 - box->depth) * ROW_HEIGHT;
	pd_out_string(out, "<g class=\"");
	put_style(out, label, function);
	pd_out_printf(out, "\" data-box=\"%" PRIu32 " %" PRIu64 " %" PRIu64 "\"><title>",
		      box->depth, box->start, box->weight);
	put_xml(out, label->data, label->size, LONGEST_NAME);
	pd_out_printf(out, " (%" PRIu64 ", ", box->weight);
	pd_out_percent(out, box->weight, flame->weight, 2, 0);
	pd_out_string(out, ")</title><rect x=\"");
	pd_out_percent(out, box->start, flame->weight, 3, 0);
	pd_out_printf(out, "\" y=\"%zu\" width=\"", y);
	pd_out_percent(out, box->weight, flame->weight, 3, 0);
	pd_out_printf(out, "\" height=\"%d\" rx=\"2\"/>", ROW_HEIGHT - 1);
	double share = flame->weight ? (double)box->weight / (double)flame->weight : 0;
	size_t letters = (size_t)(share * USUAL_WIDTH / LETTER_WIDTH);
	if (letters > 3) {
		pd_out_string(out, "<text x=\"");
		pd_out_percent(out, box->start, flame->weight, 3, 0);
		pd_out_printf(out, "\" y=\"%zu\" dx=\"4\" dy=\"12.5\">", y);
		put_xml(out, label->data, label->size, letters - 1);
		pd_out_string(out, "</text>");
	}
	pd_out_string(out, "</g>\n");
}

static void put_opening(struct pd_out *out, const struct pd_flame *flame,
			const struct pd_event *event)
{
	pd_out_printf(out,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%zu\">\n"
		      "<title>",
		      HEADER_HEIGHT + rows_of(flame) * ROW_HEIGHT + FOOTER_HEIGHT);
	put_raw_as_xml(out, event->name);
	pd_out_printf(out,
		      " flame graph</title>\n<style><![CDATA[\n%s]]></style>\n"
		      "<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n"
		      "<svg id=\"boxes\" x=\"1%%\" y=\"%d\" width=\"98%%\">\n",
		      PD_FLAMEGRAPH_CSS, HEADER_HEIGHT);
	put_box(out, flame, &(struct pd_box){ .weight = flame->weight },
		&(struct pd_out){ (char *)"all", 3 }, NULL);
}

static void put_closing(struct pd_out *out, const struct pd_flame *flame,
			const struct pd_event *event)
{
	uint64_t samples = flame->samples;
	pd_out_printf(
		out,
		"</svg>\n<g id=\"header\"><rect class=\"paper\" width=\"100%%\" height=\"%d\"/>\n"
		"<text id=\"heading\" x=\"1%%\" y=\"27\">",
		HEADER_HEIGHT - 8);
	put_raw_as_xml(out, event->name);
	pd_out_printf(out,
		      "</text>\n<text id=\"totals\" x=\"1%%\" y=\"46\">%" PRIu64
		      " sample%s, weight %" PRIu64,
		      samples, samples == 1 ? "" : "s", flame->weight);
	if (flame->left_out)
		pd_out_printf(out, "; %" PRIu64 " boxes are too narrow or too deep to draw",
			      flame->left_out);
	pd_out_printf(out, "</text></g>\n<script><![CDATA[\n%s]]></script>\n</svg>\n",
		      PD_FLAMEGRAPH_JS);
}

bool pd_render_flamegraph(struct pd_chunk *chunk)
{
	static const struct pd_result_kind kind = { sizeof(struct pd_flame), build, deinit,
						    footprint };
	const struct pd_flame *flame PD_AUTO_RELEASE = pd_result_of(
		chunk->query, &kind, (struct pd_result_key){ chunk->argument }, chunk->job);
	if (!flame)
		return false;
	const struct pd_event *event = chunk->capture->events.list[chunk->argument];
	size_t first = chunk->number * BOXES_PER_CHUNK;
	size_t end = PD_MIN(first + BOXES_PER_CHUNK, flame->boxes.count);
	chunk->past_end = first > 0 && first >= end;
	if (chunk->past_end)
		return true;
	if (first == 0)
		put_opening(chunk->out, flame, event);
	for (size_t i = first; i < end; i++) {
		const struct pd_box *box = &flame->boxes.items[i];
		const struct pd_function *function =
			box->depth > 1 ? pd_frame_function(flame->catalog, box->key) : NULL;
		const struct pd_name *name =
			function ? function->name : pd_name_at(flame->catalog, box->key);
		struct pd_out label PD_CLEANUP(pd_out_deinit) = { 0 };
		pd_out_escaped(&label, name->text, ";");
		if (label.failed)
			return pd_fail_memory(&chunk->job->error);
		put_box(chunk->out, flame, box, &label, function);
	}
	if (end == flame->boxes.count)
		put_closing(chunk->out, flame, event);
	return true;
}
