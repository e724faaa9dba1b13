"""Compare a cell's outputs: the words exactly, and each number within its own tolerance.

The tolerances are measured by refresh.py and kept in the cell's metadata, one for each number
in the output. They are zero for every number that does not depend on the sampler's draws.
"""

import json
import re
from decimal import Decimal

NUMBER = re.compile(r"((?:[-−+] ?)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:e[-+]?\d+)?)")
RICH = {"text/html", "text/markdown", "text/latex"}


def shown(outputs):
    """Give what a reader sees: no progress bars, and no plain twin of a rich output."""
    kept = []
    for output in outputs:
        if output.get("metadata", {}).get("progress") or output.get("data") == {}:
            continue
        if RICH & output.get("data", {}).keys():
            output["data"].pop("text/plain", None)
        kept.append(output)
    return kept


def is_figure(cell):
    return any("image/png" in output.get("data", {}) for output in cell.get("outputs", []))


def text_of(outputs):
    streams, parts = {"stdout": "", "stderr": ""}, []
    for output in shown(outputs):
        if output["output_type"] == "stream":
            streams[output["name"]] += output["text"]
        elif output["output_type"] == "error":
            parts.append(f"{output['ename']}: {output['evalue']}")
        for kind, content in sorted(output.get("data", {}).items()):
            text = content if isinstance(content, str) else json.dumps(content, sort_keys=True)
            parts.append("a picture" if kind == "image/png" else f"{kind}: {text}")
    return "\n".join([*parts, *(f"{name}: {text}" for name, text in streams.items() if text)])


def read(outputs):
    """Split outputs into the numbers, and the words before, between and after them."""
    pieces = NUMBER.split(text_of(outputs))
    numbers = [Decimal(re.sub("[ ,]", "", n).replace("−", "-")) for n in pieces[1::2]]
    return [" ".join(words.split()) for words in pieces[::2]], numbers


def tolerances(cell):
    stored = [Decimal(t) for t in cell.metadata.get("tolerances", "").split()]
    return stored or [Decimal(0)] * len(read(cell.outputs)[1])


def reworded(old, new):
    """Describe the first difference in wording, if there is one."""
    for was, now in zip([*old, "(the end)"], [*new, "(the end)"], strict=False):
        if was != now:
            return f"the text {was[:300]!r} is now {now[:300]!r}"


def differences(cell, outputs):
    """List how fresh outputs disagree with those stored in the cell."""
    (words, stored), (new_words, fresh) = read(cell.outputs), read(outputs)
    if change := reworded(words, new_words):
        return [change]
    if len(allowed := tolerances(cell)) != len(stored):
        return ["the stored tolerances do not fit this output: run `make refresh`"]
    return [
        f"after {before[-60:]!r}: stored {was}, computed {now}, allowed difference {tolerance}"
        for before, was, now, tolerance in zip(words, stored, fresh, allowed, strict=False)
        if abs(was - now) > tolerance
    ]
