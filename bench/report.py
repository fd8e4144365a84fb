"""Turns measurements into the tables and the chart of docs/speed.md."""

import math
import re
from collections.abc import Mapping
from html import escape
from pathlib import Path
from statistics import geometric_mean

from timing import Comparison

DOCS = Path(__file__).parent.parent / "docs"


def mean(rows: list[Comparison], peer: str) -> float:
    return geometric_mean(row.speed_up(peer) for row in rows)


def table(rows: list[Comparison], with_mean: bool) -> str:
    peers = rows[0].peers()
    lines = [["", "Tenure", *(f"speed-up over {peer}" for peer in peers), "peak MB, Tenure / rust"]]
    lines.append(["---", *["---:"] * (len(peers) + 2)])
    for row in rows:
        ours, rust = row.costs["tenure"], row.costs["rust"]
        ratios = (f"{row.speed_up(peer):.2f}" for peer in peers)
        lines.append([row.name, f"{ours.seconds:.3f} s", *ratios, f"{ours.megabytes:.0f} / {rust.megabytes:.0f}"])
    if with_mean:
        lines.append(["**geometric mean**", "", *(f"**{mean(rows, peer):.2f}**" for peer in peers), ""])
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def write_section(section: str, text: str) -> None:
    """Replaces what stands between the section's two marks."""
    page = DOCS / "speed.md"
    marks = re.compile(rf"(<!-- {section} -->\n).*?(<!-- end -->)", re.DOTALL)
    whole = marks.sub(lambda found: f"{found[1]}\n{text}\n{found[2]}", page.read_text(encoding="utf-8"))
    page.write_text(whole, encoding="utf-8")


def write_table(section: str, rows: list[Comparison], with_mean: bool) -> None:
    write_section(section, table(rows, with_mean))


def write_chart(speed_ups: Mapping[str, float]) -> None:
    """A bar for each program, from the line where Tenure and Rust are level."""
    level, doubling, pitch = 250, 130, 24
    height = pitch * (len(speed_ups) + 2)
    shapes = [f'<rect width="720" height="{height}" fill="white"/>']
    shapes.append(f'<text x="{level}" y="18" font-weight="bold">Speed-up over Rust, on a logarithmic scale</text>')
    for index, (name, ratio) in enumerate(sorted(speed_ups.items(), key=lambda item: -item[1])):
        top, end = pitch * (index + 1) + 8, level + doubling * math.log2(ratio)
        colour = "#2b6cb0" if ratio >= 1 else "#c53030"
        shapes.append(f'<text x="10" y="{top + 13}">{escape(name)}</text>')
        shapes.append(f'<path d="M{level} {top}H{end:.0f}v17H{level}z" fill="{colour}"/>')
        shapes.append(f'<text x="{max(end, level) + 6:.0f}" y="{top + 13}">{ratio:.2f}x</text>')
    shapes.append(f'<path d="M{level} {pitch}V{height - 10}" stroke="black"/>')
    font = 'font-family="sans-serif" font-size="13"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 {height}" {font}>'
    (DOCS / "speed.svg").write_text("\n".join([opening, *shapes, "</svg>\n"]), encoding="utf-8")
    write_section("chart", "![Speed-up over Rust for each program](speed.svg)\n")
