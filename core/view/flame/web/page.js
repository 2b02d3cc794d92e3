// The page that takes the picture's place. It is HTML, so it wraps to fit any window.

const SVG = "http://www.w3.org/2000/svg";
const HTML = "http://www.w3.org/1999/xhtml";

function addIn(space, parent, tag, attributes = {}, text = "") {
	const element = parent.appendChild(document.createElementNS(space, tag));
	for (const [name, value] of Object.entries(attributes))
		element.setAttribute(name, value);
	element.textContent = text;
	return element;
}

const addSvg = (...rest) => addIn(SVG, ...rest);
const addHtml = (...rest) => addIn(HTML, ...rest);

function addHeader(parent) {
	const header = addHtml(parent, "header");
	const heading = addHtml(header, "div", { id: "heading" });
	const controls = addHtml(header, "div", { id: "controls" });
	const lacks = addHtml(header, "div", { id: "lacks" });
	for (const line of document.querySelectorAll("#picture > text")) {
		const [style] = line.classList;
		addHtml(style === "lacks" ? lacks : heading, "div", { class: style }, line.firstChild.data);
	}
	const tools = addHtml(controls, "div", { id: "tools" });
	const button = (id, text, title) => addHtml(tools, "button", { id, title }, text);
	return {
		leftOut: addHtml(heading.querySelector(".totals"), "span"),
		reset: button("reset", "Reset zoom", "Show the whole graph"),
		byWeight: button("by-weight", "By weight", "Compare weights instead of shares (w)"),
		invert: button("invert", "Bottom-up", "Show who calls each hot function (b)"),
		query: addHtml(tools, "input", {
			id: "search",
			type: "search",
			placeholder: "Search (/)",
			"aria-label": "Search by text or regular expression",
			autocapitalize: "none",
			spellcheck: "false",
		}),
		matched: addHtml(controls, "div", { id: "matched", role: "status" }),
	};
}

function addDetails(parent) {
	return { name: addHtml(parent, "b"), facts: addHtml(parent, "span") };
}

function addFooter(parent) {
	const footer = addHtml(parent, "footer");
	const row = addHtml(footer, "div", { id: "selection" });
	return {
		details: addDetails(addHtml(row, "div", { id: "details", role: "status" })),
		copy: addHtml(row, "button", { id: "copy", title: "Copy the whole name (c)" }),
		legend: addHtml(footer, "div", { id: "legend" }),
		keys: addHtml(footer, "div", { id: "keys" },
			"Click or Enter zooms · arrows move · c copies the name · / searches · Esc resets"),
	};
}

function buildPage() {
	const frame = addSvg(root, "foreignObject", { width: "100%", height: "100%" });
	const body = addHtml(frame, "div", { id: "page" });
	// Without it, a phone shows a desktop's page, shrunk.
	addHtml(body, "meta", { name: "viewport", content: "width=device-width, initial-scale=1" });
	const header = addHeader(body);
	const scroller = addHtml(body, "main", { tabindex: 0, "aria-label": "Flame graph" });
	const graph = addSvg(scroller, "svg", { id: "boxes", class: "boxes" });
	const footer = addFooter(body);
	const tip = addHtml(body, "div", { id: "tip", hidden: "" });
	document.getElementById("picture").remove();
	root.classList.add("live");
	return { ...header, ...footer, scroller, graph, tip, tipDetails: addDetails(tip) };
}

const page = buildPage();

function showDetails(details, box, view) {
	details.name.textContent = box.name;
	details.facts.textContent = describe(box, view);
}

// Beside the pointer, on the side where there is room.
function showTip(box, view, x, y) {
	const { tip } = page;
	tip.hidden = false;
	showDetails(page.tipDetails, box, view);
	const left = Math.min(x + 14, innerWidth - tip.offsetWidth - 8);
	const above = y - tip.offsetHeight - 12;
	const top = above >= page.scroller.offsetTop ? above
		: Math.min(y + 20, innerHeight - tip.offsetHeight - 8);
	tip.style.left = `${Math.max(left, 0)}px`;
	tip.style.top = `${Math.max(top, 0)}px`;
}

function showLegend(view, byWeight) {
	const what = byWeight ? "weight" : "share";
	const entries = isDiff
		? [["grew3", `▲ ${what} grew`], ["shrank3", `▼ ${what} shrank`], ["same", "about the same"]]
		: [["user1", "user code"], ["kernel1", "kernel"], ["user1 inlined", "inlined"],
			["unknown", "no name"]];
	page.legend.replaceChildren();
	for (const [style, text] of entries) {
		const entry = addHtml(page.legend, "span", {}, text);
		entry.prepend(addHtml(entry, "i", { class: style }));
	}
	if (isDiff)
		addHtml(page.legend, "span", {}, "Width is base and now together.");
	if (view === bottomUp)
		addHtml(page.legend, "span", {}, "Each function that ran has its callers under it.");
}
