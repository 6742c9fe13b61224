"""A result as text and as HTML."""

from html import escape
from typing import Any

MOST_TARGETS = 20
MOST_SENSES = 8
MOST_WORDS = 8
# A notebook keeps what it shows, so a larger report is left out.
MOST_REPORT_BYTES = 10 << 20


def as_text(targets: list[dict[str, Any]]) -> str:
    """The first targets of senses.json, each with its largest senses."""
    lines = [f"<senseflow.Result with {_counted(len(targets), 'target')}>"]
    for target in targets[:MOST_TARGETS]:
        lines.append(f"{target['target']}: {_counted(target['posts'], 'post')}")
        lines += [f"{sense['id']:4} {sense['share']:5.0%}  {sense['name']}" for sense in _largest(target)]
        if "note" in target:
            lines.append(f"     {target['note']}")
    if len(targets) > MOST_TARGETS:
        lines.append(f"and {len(targets) - MOST_TARGETS} more in `senses`")
    # Words come from posts, whose escape codes must not steer a terminal.
    return "\n".join("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines)


def as_html(targets: list[dict[str, Any]], report: bytes | None) -> str:
    """The report in a frame, and the senses in a plain table for viewers that show no frames."""
    rows = []
    for target in targets[:MOST_TARGETS]:
        for sense in _largest(target):
            words = " ".join(word for word, _ in sense["words"][:MOST_WORDS])
            cells = [target["target"], str(sense["id"]), sense["name"], f"{sense['share']:.0%}", words]
            rows.append("".join(f'<td style="text-align: left">{escape(cell)}</td>' for cell in cells))
    heading = "".join(
        f'<th style="text-align: left">{name}</th>' for name in ["target", "sense", "name", "share", "words"]
    )
    # These classes keep a notebook from reading the text between two dollar signs as a formula.
    table = f'<table class="tex2jax_ignore mathjax_ignore"><tr>{"</tr><tr>".join([heading, *rows])}</tr></table>'
    if report is None or len(report) > MOST_REPORT_BYTES:
        return f"{table}<p>For the whole report, call <code>save(folder)</code> and open its report.html.</p>"
    # Without a base of its own, the page's links would lead to the notebook's address.
    page = report.decode().replace("<head>", '<head><base href="about:srcdoc">', 1)
    frame = (
        '<iframe title="senseflow report" sandbox="allow-scripts" '
        f'style="width: 100%; height: 720px; border: 1px solid #8884" srcdoc="{escape(page)}"></iframe>'
    )
    return f"{frame}<details><summary>The largest senses as a table</summary>{table}</details>"


def _largest(target: dict[str, Any]) -> list[dict[str, Any]]:
    return sorted(target["senses"], key=lambda sense: -sense["posts"])[:MOST_SENSES]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
