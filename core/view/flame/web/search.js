// Search. Names are full of brackets, dots and stars, so a query is text wherever it can be.

function asText(query, anyCase) {
	const fold = text => anyCase ? text.toLowerCase() : text;
	return { kind: "text", anyCase, test: name => fold(name).includes(fold(query)) };
}

function asPattern(query, anyCase) {
	try {
		const pattern = new RegExp(query, anyCase ? "i" : "");
		return { kind: "a regular expression", anyCase, test: name => pattern.test(name) };
	} catch {
		return { ...asText(query, anyCase), kind: "text (not a valid regular expression)" };
	}
}

// The first matcher that finds a name, or else the last one tried.
function chooseMatcher(query) {
	// As an expression, "[unknown]" or "[libc.so.6]" would find almost every name.
	const couldBePattern = /[\\^$.*+?()[\]{}|]/.test(query) && !/^\[[^\]]*\]$/.test(query);
	const kinds = couldBePattern ? [asText, asPattern] : [asText];
	const cases = query === query.toLowerCase() ? [true] : [false, true];
	const matchers = kinds.flatMap(kind => cases.map(anyCase => kind(query, anyCase)));
	return matchers.find(matcher => names.slice(1).some(matcher.test)) ?? matchers.at(-1);
}

// The boxes that a query finds, and a line that says how much they weigh and how it was read.
function search(query, view) {
	if (query === "")
		return { matches: new Set(), summary: "" };
	const matcher = chooseMatcher(query);
	const found = new Set(names.filter(matcher.test));
	const matches = new Set(view.boxes.filter(box => box.parent && found.has(box.name)));

	// A stack counts once, however many of its frames match.
	const counted = new Set();
	const weight = { now: 0, base: 0 };
	for (const box of view.boxes) {
		if (counted.has(box.parent)) {
			counted.add(box);
		} else if (matches.has(box)) {
			counted.add(box);
			weight.now += box.now.weight;
			weight.base += box.base.weight;
		}
	}

	const now = percent(weight.now, total.now);
	const share = isDiff ? `${percent(weight.base, total.base)} of base and ${now} now` : now;
	const result = matches.size === 0 ? (view.leftOut ? "No drawn box" : "Nothing")
		: view.leftOut ? `At least ${share}` : share;
	const letters = matcher.anyCase ? "in any case" : "in this case";
	return { matches, summary: `${result} matched as ${matcher.kind}, ${letters}` };
}
