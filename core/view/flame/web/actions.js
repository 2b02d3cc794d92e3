// What the user does. The view is kept in the address, so reloading, Back and links all work.

let state;
let selected;
let hovered;

// A box is "NUMBER:START OF NAME". The name shows when a link was made for another graph.
const keyOf = box => `${box.number}:${[...box.name].slice(0, 40).join("")}`;

function readAddress() {
	const address = new URLSearchParams(location.hash.slice(1));
	const view = address.get("view") === bottomUp.id ? bottomUp : topDown;
	const box = view.boxes[parseInt(address.get("zoom"))];
	return {
		view,
		zoomed: box && keyOf(box) === address.get("zoom") ? box : view.all,
		query: address.get("search") ?? "",
		byWeight: canCompareWeights() && address.get("by") === "weight",
	};
}

function addressOf({ view, zoomed, query, byWeight }) {
	const address = new URLSearchParams();
	if (view === bottomUp)
		address.set("view", view.id);
	if (byWeight)
		address.set("by", "weight");
	if (zoomed !== view.all)
		address.set("zoom", keyOf(zoomed));
	if (query)
		address.set("search", query);
	return `#${address}`;
}

const canCompareWeights = () => root.dataset.baseUnit === root.dataset.unit;

function select(box) {
	groupOf.get(selected)?.classList.remove("selected");
	selected = box;
	groupOf.get(box)?.classList.toggle("selected", box !== state.view.all);
	showDetails(page.details, box, state.view);
	page.copy.textContent = "Copy name";
}

function hover(box, event) {
	hovered = box;
	if (box)
		showTip(box, state.view, event.clientX, event.clientY);
	else
		page.tip.hidden = true;
}

function show(wanted) {
	const { view, zoomed, query, byWeight } = wanted;
	const hasMoved = zoomed !== state?.zoomed;
	state = { ...wanted, scale: scaleFor(byWeight), ...search(query.trim(), view) };
	if (page.query.value !== query)
		page.query.value = query;
	page.matched.textContent = state.summary;
	page.leftOut.textContent =
		view.leftOut ? `; ${view.leftOut} boxes are too narrow or too deep to draw` : "";
	page.reset.hidden = zoomed === view.all;
	page.invert.setAttribute("aria-pressed", view === bottomUp);
	page.byWeight.setAttribute("aria-pressed", byWeight);
	showLegend(view, byWeight);
	hover(null);
	draw(state);
	select(hasMoved ? zoomed : selected);
	if (hasMoved)
		scrollToZoomed();
}

// Leaves a few rows in sight of the boxes that lead to the zoomed one.
function scrollToZoomed() {
	const hidden = Math.max(state.zoomed.depth - 8, 0) * ROW_HEIGHT;
	page.scroller.scrollTop = state.view === bottomUp ? hidden : -hidden;
}

// `record` says whether Back undoes the change: a zoom does, a typed letter does not.
function change(changes, record = "pushState") {
	const before = addressOf(state);
	show({ ...state, ...changes });
	if (addressOf(state) !== before)
		history[record](null, "", addressOf(state));
}

const zoom = box => change({ zoomed: box });

function toggleView() {
	const view = state.view === bottomUp ? topDown : bottomUp;
	change({ view, zoomed: view.all });
}

function toggleWeights() {
	change({ byWeight: canCompareWeights() && !state.byWeight });
}

function zoomToNextMatch() {
	const matches = widestFirst(state.matches, state.scale);
	if (matches.length > 0)
		zoom(matches[(matches.indexOf(state.zoomed) + 1) % matches.length]);
}

function moveSelection(key) {
	hover(null);
	select(neighbourOf(selected, key, state) ?? selected);
	groupOf.get(selected)?.scrollIntoView({ block: "nearest" });
}

async function copyName(box) {
	select(box);
	try {
		await navigator.clipboard.writeText(box.name);
		page.copy.textContent = "Copied";
	} catch {
		// A page that came over plain HTTP has no clipboard.
		getSelection().selectAllChildren(page.details.name);
		page.copy.textContent = "Press Ctrl-C";
	}
}

function focusSearch() {
	page.query.focus();
	page.query.select();
}

function reset() {
	change({ zoomed: state.view.all, query: "" });
	page.scroller.focus();
}

function actionFor({ key, target, ctrlKey, metaKey, altKey }) {
	if (key === "Escape")
		return reset;
	if (ctrlKey || metaKey || altKey)
		return key === "f" && !altKey ? focusSearch : undefined;
	if (target === page.query)
		return { Enter: zoomToNextMatch, ArrowDown: () => page.scroller.focus() }[key];
	if (key.startsWith("Arrow"))
		return () => moveSelection(key);
	if (key === "Enter" && target.localName === "button")
		return undefined;
	return {
		"/": focusSearch,
		Enter: () => zoom(selected),
		b: toggleView,
		c: () => copyName(hovered ?? selected),
		w: toggleWeights,
	}[key];
}

const boxUnder = event => boxOf.get(event.target.parentNode);

addEventListener("keydown", event => {
	const action = actionFor(event);
	if (action) {
		event.preventDefault();
		action();
	}
});
addEventListener("popstate", () => show(readAddress()));
page.graph.addEventListener("click", event => boxUnder(event) && zoom(boxUnder(event)));
page.graph.addEventListener("pointermove", event => {
	if (event.pointerType !== "touch")
		hover(boxUnder(event), event);
});
page.graph.addEventListener("pointerleave", () => hover(null));
page.query.addEventListener("input", () => change({ query: page.query.value }, "replaceState"));
page.reset.addEventListener("click", () => zoom(state.view.all));
page.invert.addEventListener("click", toggleView);
page.byWeight.addEventListener("click", toggleWeights);
page.copy.addEventListener("click", () => copyName(selected));
addEventListener("resize", () => show(state));

page.byWeight.hidden = !canCompareWeights();
show(readAddress());
page.scroller.focus();
