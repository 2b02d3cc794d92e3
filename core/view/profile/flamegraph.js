// Hover, zoom and search. Names come from a capture, so they are only ever set as textContent.
"use strict";
(() => {
	const SVG = "http://www.w3.org/2000/svg";
	const HTML = "http://www.w3.org/1999/xhtml";
	const PADDING = 4;
	const root = document.documentElement;
	const area = document.getElementById("boxes");
	const header = document.getElementById("header");

	function add(parent, space, tag, attributes = {}, text = "") {
		const element = parent.appendChild(document.createElementNS(space, tag));
		for (const [name, value] of Object.entries(attributes))
			element.setAttribute(name, value);
		element.textContent = text;
		return element;
	}

	// Each box comes before its callees. Its title goes, or the browser would show that too.
	function readBoxes() {
		const path = [];
		return [...area.children].map(group => {
			const [depth, start, weight] = group.dataset.box.split(" ").map(Number);
			const title = group.querySelector("title");
			const name = title.textContent.slice(0, title.textContent.lastIndexOf(" ("));
			const rect = group.querySelector("rect");
			const place = { y: rect.getAttribute("y"), dx: PADDING, dy: 12.5 };
			const text = group.querySelector("text") || add(group, SVG, "text", place);
			title.remove();
			path[depth] = { group, rect, text, name, depth, start, weight, caller: path[depth - 1] };
			return path[depth];
		});
	}

	const boxes = readBoxes();
	const boxOf = new Map(boxes.map(box => [box.group, box]));
	const all = boxes[0];
	let zoomed = all;

	const tools = add(add(header, SVG, "foreignObject", { width: "100%", height: 56 }), HTML, "div", { id: "tools" });
	const matched = add(tools, HTML, "span", { id: "matched" });
	const reset = add(tools, HTML, "button", { id: "reset" }, "Reset zoom");
	const input = add(tools, HTML, "input", { id: "search", type: "search", placeholder: "Search (regular expression)" });
	const hint = { id: "hint", x: "1%", y: root.height.baseVal.value - 13 };
	add(root, SVG, "text", hint, "Click to zoom, / to search, Esc to reset. Orange is user code, blue the kernel, grey has no name.");
	const tip = add(add(root, SVG, "foreignObject", { width: "100%", height: "100%" }), HTML, "div", { id: "tip", class: "hidden" });
	const tipName = add(tip, HTML, "b");
	const tipWeight = add(tip, HTML, "span");

	function measureLetter() {
		all.text.textContent = "m".repeat(50);
		return all.text.getComputedTextLength() / 50 || 7;
	}

	function fit(name, letters) {
		if (name.length <= letters)
			return name;
		return letters < 3 ? "" : [...name].slice(0, letters - 1).join("") + "…";
	}

	function draw() {
		const pixels = area.width.baseVal.value;
		const letter = measureLetter();
		const callers = new Set();
		for (let box = zoomed.caller; box; box = box.caller)
			callers.add(box);
		for (const box of boxes) {
			const isCaller = callers.has(box);
			box.inside = box === zoomed || Boolean(box.caller && box.caller.inside);
			box.group.classList.toggle("hidden", !isCaller && !box.inside);
			box.group.classList.toggle("caller", isCaller);
			if (!isCaller && !box.inside)
				continue;
			const scale = pixels / (zoomed.weight || 1);
			const x = isCaller ? 0 : (box.start - zoomed.start) * scale;
			const width = isCaller ? pixels : box.weight * scale;
			box.rect.setAttribute("x", x);
			box.rect.setAttribute("width", width > 3 ? width - 1 : width);
			box.text.setAttribute("x", x);
			box.text.textContent = fit(box.name, Math.floor((width - 2 * PADDING) / letter));
		}
		reset.classList.toggle("hidden", zoomed === all);
	}

	function zoom(box) {
		zoomed = box;
		tip.classList.add("hidden");
		draw();
	}

	const percent = (part, whole) => (100 * part / (whole || 1)).toFixed(2) + "%";

	// Text that is no regular expression, such as "operator(", is looked for as it is.
	function matcherFor(query) {
		try {
			const pattern = new RegExp(query, query === query.toLowerCase() ? "i" : "");
			return name => pattern.test(name) || name.includes(query);
		} catch {
			return name => name.includes(query);
		}
	}

	function search() {
		const query = input.value;
		const matches = matcherFor(query);
		let weight = 0;
		for (const box of boxes) {
			const isMatch = query !== "" && box !== all && matches(box.name);
			const counted = Boolean(box.caller && box.caller.counted);
			if (isMatch && !counted)
				weight += box.weight;
			box.counted = isMatch || counted;
			box.group.classList.toggle("match", isMatch);
		}
		area.classList.toggle("searching", query !== "");
		matched.textContent = query ? percent(weight, all.weight) + " matched" : "";
	}

	function hover(event) {
		const box = boxOf.get(event.target.parentNode);
		tip.classList.toggle("hidden", !box);
		if (!box)
			return;
		const shares = [box.weight.toLocaleString("en"), percent(box.weight, all.weight) + " of all"];
		if (box.depth > 1)
			shares.push(percent(box.weight, box.caller.weight) + " of its caller");
		tipName.textContent = box.name;
		tipWeight.textContent = shares.join(" · ");
		const x = Math.min(event.clientX + 14, root.clientWidth - tip.offsetWidth - 8);
		const above = event.clientY > tip.offsetHeight + 70;
		const y = event.clientY + scrollY + (above ? -tip.offsetHeight - 12 : 20);
		tip.style.margin = `${y}px 0 0 ${Math.max(x, 0)}px`;
	}

	function pressKey(event) {
		if (event.key === "Escape") {
			input.value = "";
			input.blur();
			search();
			zoom(all);
		} else if (event.target !== input && (event.key === "/" || (event.key === "f" && (event.ctrlKey || event.metaKey)))) {
			event.preventDefault();
			input.focus();
		}
	}

	area.addEventListener("click", event => zoom(boxOf.get(event.target.parentNode) || zoomed));
	reset.addEventListener("click", () => zoom(all));
	input.addEventListener("input", search);
	root.addEventListener("mousemove", hover);
	root.addEventListener("mouseleave", () => tip.classList.add("hidden"));
	addEventListener("keydown", pressKey);
	addEventListener("resize", draw);
	addEventListener("scroll", () => header.setAttribute("transform", `translate(0 ${scrollY})`));
	draw();
	// A tall graph opens at its base, where the wide boxes are.
	addEventListener("load", () => scrollTo(0, root.height.baseVal.value));
})();
