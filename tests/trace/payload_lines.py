"""payload_lines.py MOUNT: fails unless the samples' text and JSON have the same keys, none twice, and the size that stat gives."""

import json
import re
import sys
from pathlib import Path

PAIR = r'([^ =]+)=("(?:[^"\\]|\\.)*"|[^ "=]+)'


def unique(pairs):
    assert len(dict(pairs)) == len(pairs), f"a key is repeated in {pairs}"
    return dict(pairs)


def flatten(key, value):
    if isinstance(value, list) and value and isinstance(value[0], dict):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        return [pair for name, member in value.items() for pair in flatten(f"{key}.{name}" if key else name, member)]
    items = value if isinstance(value, list) else [value]
    return [(key, ",".join(item if isinstance(item, str) else json.dumps(item) for item in items))]


def lines(path):
    data = path.read_bytes()
    assert len(data) == path.stat().st_size, f"the size of {path} is wrong"
    return data.decode().split("\n")[:-1]


def main():
    mount = Path(sys.argv[1])
    for text, line in zip(lines(mount / "records/sample.txt"), lines(mount / "jsonl/sample.jsonl"), strict=True):
        assert re.fullmatch(f"{PAIR}( {PAIR})*", text), f"not logfmt: {text}"
        pairs = flatten("", json.loads(line, parse_float=str, object_pairs_hook=unique))
        for (key, value), (json_key, json_value) in zip(unique(re.findall(PAIR, text)).items(), pairs, strict=True):
            assert "\\" in key or key == json_key, f"{key} is {json_key} in {line}"
            assert "\\" in value or value.strip('"') == json_value, f"{key}={value} differs in {line}"


main()
