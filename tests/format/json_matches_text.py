"""json_matches_text.py MOUNT: fails unless jsonl/ has the records, keys and plain values of records/."""

import json
import re
import sys
from pathlib import Path

PAIR = re.compile(r'([^ =]+)=("(?:[^"\\]|\\.)*"|[^ ]*)')


def flatten(key, value):
    """The (key, text) pairs that logfmt has for a JSON value."""
    if isinstance(value, dict):
        members = value.items()
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        members = enumerate(value)
    else:
        return [(key, ",".join(map(str, value)) if isinstance(value, list) else str(value))]
    return [pair for name, member in members for pair in flatten(f"{key}.{name}" if key else name, member)]


def lines(path):
    return path.read_bytes().decode().split("\n")[:-1]


def main():
    mount = Path(sys.argv[1])
    for path in (mount / "records").iterdir():
        for text, line in zip(lines(path), lines(mount / "jsonl" / f"{path.stem}.jsonl"), strict=True):
            pairs = flatten("", json.loads(line, parse_float=str))
            for (key, value), (json_key, json_value) in zip(PAIR.findall(text), pairs, strict=True):
                assert key == json_key, f"{key} is {json_key} in {line}"
                assert "\\" in value or value.strip('"') == json_value, f"{key}={value} differs in {line}"


main()
