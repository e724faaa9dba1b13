"""Find the numbers that a reader sees as results, and those too noisy for a check to mean much.

outputs.py compares every run of digits, markup included. Here each is known by the position at
which it ends in `outputs.text_of`, so markup is blanked out and never removed.
"""

import re
from collections import defaultdict

from . import outputs

ESTIMATE = re.compile(r"mean|median|centre|estimate|difference|lower|upper|[\d.]+%")
SPREADS = ["sd", "std", "se"]
INTERVALS = [("lower", "upper"), ("2.5%", "97.5%")]
NOT_RESULTS = [
    r"(?s)<(style|script|th)\b.*?</\1>",  # CSS, and the labels of rows and columns
    r"</?[a-zA-Z][^<>]*>|&#\w+;",
    r"\]\([^)]*\)",  # the target of a link
    r"(?m)^\d+\.? +(?=\S)(?<=[. ] )",  # the number of a list's item, or of a printed row
    r"[_^]\{[^}]*\}|\b[^\W\d]\w*\d\w*",  # digits in a symbol or a name
]
CHART = re.compile(r'(?m)^application/\S+json: (?:.*?"values": "(.*?)(?<!\\)")?.*')


def blank(text):
    return re.sub(r".", " ", text)


def layout(cell):
    """Give the output's text, with each stream and each row of a chart's data on a new line."""

    def data_only(chart):
        rows = (chart[1] or "").replace(r"\n", " \n")
        before = " " * (chart.start(1) - chart.start() - 1) + "\n" if rows else ""
        return (before + rows).ljust(len(chart[0]))

    text = CHART.sub(data_only, outputs.text_of(cell.outputs))
    return re.sub(r"(?m)^(std(out|err)|text/\w+): ", lambda m: blank(m[0][1:]) + "\n", text)


def numbers(cell):
    """Give each number that has a tolerance, under the position at which it ends."""
    ends = [match.end() for match in outputs.NUMBER.finditer(outputs.text_of(cell.outputs))]
    return dict(zip(ends, outputs.read(cell.outputs)[1], strict=True))


def seen(cell):
    """List the numbers that a reader sees as results: no markup, CSS or labels."""
    text = layout(cell)
    for pattern in NOT_RESULTS:
        text = re.sub(pattern, lambda match: blank(match[0]), text)
    return [number for end, number in numbers(cell).items() if text[end - 1].isdigit()]


def html_rows(text):
    """Yield each row's entries as (the headings above, from the top; the entry's span)."""
    entry = re.compile(r"(?s)<t([dh])\b([^>]*)>(.*?)</t\1>")
    for table in re.finditer(r"(?s)<thead>(.*?)</thead>(.*?)</table>", text):
        headings = []
        for row in table[1].split("</tr>"):
            names = []
            for _, attributes, name in entry.findall(row):
                span = re.search(r'colspan="(\d+)"', attributes)
                names += [name.strip()] * (int(span[1]) if span else 1)
            if names and names[-1]:  # the row that names the index has none over the data
                headings.append(names)
        for row in re.compile(r"(?s)<tr\b.*?</tr>").finditer(text, *table.span(2)):
            spans = [e.span(3) for e in entry.finditer(text, *row.span()) if e[1] == "d"]
            yield [([names[i] for names in headings], spans[i]) for i in range(-len(spans), 0)]


def text_rows(text):
    """Yield the same for tables whose columns are divided by bars or aligned on the right."""
    headings = {}
    for line in re.finditer(r"(?m)^.*$", text):
        if "|" in line[0]:
            fields = dict(enumerate(re.compile(r"[^|]+").finditer(text, *line.span())))
        else:
            words = re.compile(r"\S+(?: \S+)*").finditer(text, *line.span())
            fields = {word.end() - line.start(): word for word in words}
        names = {place: field[0].strip() for place, field in fields.items()}
        if not fields or any(ESTIMATE.fullmatch(name) for name in names.values()):
            headings = names
            continue
        if "|" not in line[0]:  # pandas may leave a single space between two numbers
            words = re.compile(r"\S+").finditer(text, *line.span())
            fields = {word.end() - line.start(): word for word in words}
        yield [([headings[p]], field.span()) for p, field in fields.items() if p in headings]


def sd_of(row):
    """Give the sd that a row's values show, or zero. A 95% interval is 4 sd wide."""
    sds = [row[name] for name in SPREADS if name in row]
    sds += [(row[upper] - row[lower]) / 4 for lower, upper in INTERVALS if {lower, upper} <= {*row}]
    return sds[0] if sds else 0


def row_sds(cell):
    """Give the sd that stands beside each estimate in a table, by the estimate's position."""
    text, values, sds = layout(cell), numbers(cell), {}
    for row in [*html_rows(text), *text_rows(text)]:
        groups = defaultdict(list)  # columns under different upper headings are different things
        for headings, (start, stop) in row:
            entry = text[start:stop].rstrip()
            if headings and outputs.NUMBER.fullmatch(entry.lstrip()):
                groups[tuple(headings[:-1])].append((headings[-1], start + len(entry)))
        for entries in groups.values():
            shown = {name: values[end] for name, end in entries if end in values}
            if len(shown) == len(entries):  # with a repeated heading, whose sd is it?
                sds |= {end: sd_of(shown) for name, end in entries if ESTIMATE.fullmatch(name)}
    return sds


def too_noisy(cell):
    """Describe each number whose tolerance would let it vanish or double unnoticed.

    An estimate near zero is exempt if its tolerance is under half the sd that its own row shows.
    """
    values, allowed = numbers(cell), outputs.tolerances(cell)
    if len(allowed) != len(values):
        return ["the stored tolerances do not fit this output: run `make refresh`"]
    sds, words = row_sds(cell), outputs.read(cell.outputs)[0]
    return [
        f"after {before[-60:]!r}: {value:f} has the tolerance {tolerance:f}, which is no smaller"
        for (end, value), tolerance, before in zip(values.items(), allowed, words, strict=False)
        if tolerance and tolerance >= abs(value) and tolerance >= sds.get(end, 0) / 2
    ]
