// Drawing the boxes. Only those that are wide enough to see get an element.

const ROW_HEIGHT = matchMedia("(pointer: coarse)").matches ? 28 : 18;
const PADDING = 4;
const NARROWEST = 0.25;

const groupOf = new Map();
const boxOf = new WeakMap();

function measureLetter() {
	const text = addSvg(page.graph, "text", {}, "m".repeat(50));
	const width = text.getComputedTextLength() / 50;
	text.remove();
	return width || 7;
}

const LETTER_WIDTH = measureLetter();

function fit(label, width) {
	const letters = Math.floor((width - 2 * PADDING) / LETTER_WIDTH);
	if (label.length <= letters)
		return label;
	return letters < 3 ? "" : label.slice(0, letters - 1).replace(/[\ud800-\udbff]$/, "") + "…";
}

// Where each box goes when the zoomed one fills the width. Those that lead to it stay in sight.
function placeBoxes({ view, zoomed, scale, matches }, pixels) {
	const places = [];
	for (let box = zoomed.parent; box; box = box.parent)
		places.unshift({ box, x: 0, width: pixels, isOutside: true });
	const stretch = pixels / (widthOf(zoomed, scale) || 1);
	for (const box of view.boxes.slice(zoomed.number)) {
		if (box !== zoomed && box.depth <= zoomed.depth)
			break;
		const x = (startOf(box, scale) - startOf(zoomed, scale)) * stretch;
		const width = box === zoomed ? pixels : widthOf(box, scale) * stretch;
		if (width >= NARROWEST || matches.has(box))
			places.push({ box, x, width: matches.has(box) ? Math.max(width, 1) : width });
	}
	return places;
}

function drawBox({ box, x, width, isOutside }, y, { scale, matches, summary }) {
	const { style, label } = isDiff ? changeOf(box, scale) : { style: box.style, label: box.name };
	const group = addSvg(page.graph, "g", { class: style });
	group.classList.toggle("inlined", box.inlined);
	group.classList.toggle("match", matches.has(box));
	group.classList.toggle("muted", summary ? !matches.has(box) : Boolean(isOutside));
	const gap = width > 3 ? 1 : 0;
	addSvg(group, "rect", { x, y, width: width - gap, height: ROW_HEIGHT - 1, rx: 2 });
	const text = fit(label, width);
	if (text)
		addSvg(group, "text", { x: x + PADDING, y: y + ROW_HEIGHT / 2 + 3.5 }, text);
	groupOf.set(box, group);
	boxOf.set(group, box);
}

// In both views a caller lies under its callee: the bottom-up one hangs from the top.
function draw(state) {
	const places = placeBoxes(state, page.graph.getBoundingClientRect().width);
	const rows = 1 + places.reduce((depth, { box }) => Math.max(depth, box.depth), 0);
	const hangs = state.view === bottomUp;
	groupOf.clear();
	page.graph.replaceChildren();
	page.graph.setAttribute("height", rows * ROW_HEIGHT);
	page.scroller.classList.toggle("hanging", hangs);
	for (const place of places) {
		const row = hangs ? place.box.depth : rows - 1 - place.box.depth;
		drawBox(place, row * ROW_HEIGHT, state);
	}
}

// The drawn box that an arrow key leads to, if there is one.
function neighbourOf(box, key, { view, scale }) {
	const drawn = [...groupOf.keys()];
	if (key === "ArrowLeft" || key === "ArrowRight") {
		const row = drawn.filter(other => other.depth === box.depth);
		return row[row.indexOf(box) + (key === "ArrowLeft" ? -1 : 1)];
	}
	if (key === (view === bottomUp ? "ArrowUp" : "ArrowDown"))
		return box.parent;
	return widestFirst(drawn.filter(other => other.parent === box), scale)[0];
}

function widestFirst(boxes, scale) {
	return [...boxes].sort((a, b) => widthOf(b, scale) - widthOf(a, scale));
}
