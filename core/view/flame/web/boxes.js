// The boxes, read back from the document that svg.c wrote, and what there is to say of each.
// Names come from a capture, so the script only ever sets them as textContent.

const root = document.documentElement;
const names = [...document.getElementById("names").children].map(name => name.textContent);
const isDiff = "baseUnit" in root.dataset;

const numbersIn = text => text.split(" ").map(Number);

// Each box comes before its children: callees, or in the bottom-up view callers.
function readView(id) {
	const element = document.getElementById(id);
	const path = [];
	const boxes = [...element.children].map((group, number) => {
		const [depth, start, weight] = numbersIn(group.dataset.box);
		const [baseStart, baseWeight] = numbersIn(group.dataset.base ?? "0 0");
		path[depth] = {
			number,
			depth,
			name: names[group.dataset.name],
			style: group.classList[0],
			inlined: group.classList.contains("inlined"),
			now: { start, weight },
			base: { start: baseStart, weight: baseWeight },
			parent: path[depth - 1],
		};
		return path[depth];
	});
	return { id, boxes, all: boxes[0], leftOut: Number(element.dataset.leftOut) };
}

const topDown = readView("top-down");
const bottomUp = readView("bottom-up");
const total = { now: topDown.all.now.weight, base: topDown.all.base.weight };

// What a unit of each capture's weight counts for. A diff's box is as wide as both together, so
// a function that only one side has is still there.
function scaleFor(byWeight) {
	return byWeight ? { now: 1, base: 1 }
		: { now: 1 / (total.now || 1), base: 1 / (total.base || 1) };
}

const startOf = (box, scale) => box.now.start * scale.now + box.base.start * scale.base;
const widthOf = (box, scale) => box.now.weight * scale.now + box.base.weight * scale.base;

// The same steps as in svg.c, which colours the picture for viewers that run no script.
function changeOf(box, scale) {
	const now = box.now.weight * scale.now;
	const base = box.base.weight * scale.base;
	const ratio = Math.max(now / base, base / now);
	const step = [1.05, 1.25, 2].filter(least => ratio >= least).length;
	if (step === 0)
		return { style: "same", label: box.name };
	if (base === 0)
		return { style: "new", label: `▲ ${box.name} (new)` };
	if (now === 0)
		return { style: "gone", label: `▼ ${box.name} (gone)` };
	return now > base ? { style: `grew${step}`, label: `▲ ${box.name}` }
		: { style: `shrank${step}`, label: `▼ ${box.name}` };
}

const percent = (part, whole) => (100 * part / (whole || 1)).toFixed(2) + "%";

function amount(weight, unit) {
	if (unit !== "nanoseconds")
		return `${weight.toLocaleString("en")} ${unit}`;
	const [size, symbol] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]].find(([size]) => weight >= size)
		?? [1, "ns"];
	return `${(weight / size).toFixed(2).replace(".00", "")} ${symbol}`;
}

function describeChange(box) {
	const side = (which, unit) =>
		`${which} ${amount(box[which].weight, unit)} (${percent(box[which].weight, total[which])})`;
	const facts = [side("base", root.dataset.baseUnit), side("now", root.dataset.unit)];
	const ratio = box.now.weight / box.base.weight;
	if (box.base.weight === 0)
		facts.push("new");
	else if (box.now.weight === 0)
		facts.push("gone");
	else if (root.dataset.baseUnit === root.dataset.unit)
		facts.push(`${Number(ratio.toPrecision(3))} × the weight`);
	return facts;
}

function describeWeight(box, view) {
	const { weight } = box.now;
	const facts = [amount(weight, root.dataset.unit), `${percent(weight, total.now)} of all`];
	if (box.depth > 1) {
		const parent = view === bottomUp ? "callee" : "caller";
		facts.push(`${percent(weight, box.parent.now.weight)} of its ${parent}`);
	}
	return facts;
}

function describe(box, view) {
	const facts = isDiff ? describeChange(box) : describeWeight(box, view);
	return [...facts, ...box.inlined ? ["inlined"] : []].join(" · ");
}
