"""property.py MOUNT SEED: holds random filters against a plain scan of the samples in truth.json."""

import collections
import json
import random
import re
import sys
from pathlib import Path

mount = Path(sys.argv[1])
pick = random.Random(int(sys.argv[2]))
samples = sorted(json.loads(Path("truth.json").read_text()), key=lambda sample: sample["time"])
start, end = samples[0]["time"], samples[-1]["time"]


def numbers(key):
    low = pick.choice(samples)[key]
    other, high = pick.choice(samples)[key], low + pick.randrange(3)
    return f"{other},{low}-{high}", lambda sample: sample[key] == other or low <= sample[key] <= high


def pattern(names_of):
    parts = [(f"%{ord(c):02X}" if c in "/*?% " or pick.random() < 0.1 else c, re.escape(c))
             for c in pick.choice(names_of(pick.choice(samples)))]
    for _ in range(pick.randrange(3)):
        at = pick.randrange(len(parts))
        if pick.random() < 0.5:
            parts[at] = ("?", ".")
        else:
            parts[at:at + pick.randrange(4)] = [("*", ".*")]
    text, regex = map("".join, zip(*parts))
    return text, lambda sample: any(re.fullmatch(regex, name) for name in names_of(sample))


def moment(time):
    return pick.choice([f"{time}", f"{time - start}ns", f"{(time - start) // 1000}.{(time - start) % 1000:03}us",
                        f"{(time - start) // 10 ** 9}.{(time - start) % 10 ** 9:09}s"])


def times():
    first, until = sorted(pick.choice(samples)["time"] + pick.randrange(2) for _ in range(2))
    return pick.choice([(f"{moment(first)}..{moment(until)}", lambda sample: first <= sample["time"] < until),
                        (f"..{moment(until)}", lambda sample: sample["time"] < until),
                        (f"{moment(first)}..", lambda sample: first <= sample["time"])])


def mode():
    wanted = pick.choice(["user", "kernel"])
    return wanted, lambda sample: sample["mode"] == wanted


KINDS = {
    "pid": lambda: numbers("pid"), "tid": lambda: numbers("tid"), "cpu": lambda: numbers("cpu"),
    "comm": lambda: pattern(lambda sample: [sample["comm"]]),
    "process": lambda: pattern(lambda sample: [sample["process"]]),
    "binary": lambda: pattern(lambda sample: [sample["binary"], sample["binary"].split("/")[-1]]),
    "function": lambda: pattern(lambda sample: sample["stack"]),
    "mode": mode, "time": times,
}


def rows(path):
    return [line.split("\t") for line in path.read_text().splitlines()[1:]]


def weights(kept, keys_of):
    sums = collections.Counter()
    for sample in kept:
        sums.update(dict.fromkeys(keys_of(sample), sample["period"]))
    return sums


def check(where, kept):
    assert f"samples: {len(kept)}" in (where / "summary").read_text().splitlines()
    assert [int(row[0]) for row in rows(where / "profile/samples.tsv")] == [sample["time"] for sample in kept]
    assert {path.name for path in (where / "processes").iterdir()} == {str(sample["pid"]) for sample in kept}
    event = pick.choice(samples)["event"]
    where, kept = where / "events" / event, [sample for sample in kept if sample["event"] == event]
    assert re.findall(r" time=(\d+)", (where / "samples.txt").read_text()) == [str(sample["time"]) for sample in kept]
    folded = weights(kept, lambda sample: [(sample["comm"], *sample["stack"])])
    assert (where / "folded").read_text() == "".join(f"{';'.join(stack)} {folded[stack]}\n" for stack in sorted(folded))
    assert {row[4]: int(row[3]) for row in rows(where / "top")} == weights(kept, lambda sample: sample["stack"])
    calls = weights(kept, lambda sample: zip(sample["stack"], sample["stack"][1:]))
    assert {(row[2], row[3]): int(row[1]) for row in rows(where / "calls")} == calls
    for table, key in [("process", "pid"), ("comm", "comm"), ("cpu", "cpu"), ("binary", "binary")]:
        assert {row[3]: int(row[1]) for row in rows(where / "by" / table)} == weights(kept, lambda sample: [str(sample[key])])
    for table in ["thread", "comm", "binary", "time"]:
        found = rows(where / "by" / table)
        assert sum(int(row[2]) for row in found) == len(kept) and (table != "time" or len(found) <= 100)
        for row in pick.sample(found, min(len(found), 1)):
            selected = where.parent.parent / row[-1] / "events" / event / "top"
            assert sum(int(function[1]) for function in rows(selected)) == int(row[1]), row


with_samples = 0
for _ in range(60):
    where, kept = mount / "where", samples
    for key in pick.choices(list(KINDS), k=pick.randrange(1, 4)):
        value, holds = KINDS[key]()
        negated = pick.random() < 0.3
        where /= f"{key}{'!' * negated}={value}"
        kept = [sample for sample in kept if holds(sample) != negated]
    print(where, len(kept))
    check(where, kept)
    with_samples += bool(kept)
assert with_samples > 30
