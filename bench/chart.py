"""Draws the README's chart from the multigrid table that cusk-bench prints."""

import argparse
import itertools
from pathlib import Path

import matplotlib.pyplot as plt


def cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip().strip("|").split("|")]


def read_table(text: str) -> list[dict[str, str]]:
    """The rows of the table with a column "vs peer", less those that sum it up."""
    lines = itertools.dropwhile(lambda line: "vs peer" not in cells(line), text.splitlines())
    table = [cells(line) for line in itertools.takewhile(lambda line: line[:1] == "|", lines)]
    rows = [dict(zip(table[0], row, strict=True)) for row in table[2:]]
    return [row for row in rows if row["solve"]]


def draw(rows: list[dict[str, str]], picture: Path) -> None:
    systems = [row["system"].split(",")[0] for row in rows]
    ratios = [float(row["vs peer"].removesuffix("x")) for row in rows]
    times = [float(row["set-up"]) + float(row["solve"]) for row in rows]
    labels = [f"{ratio:.1f}x, in {ms:.0f} ms" for ratio, ms in zip(ratios, times, strict=True)]

    # With the salt and no date, the same table gives the same file.
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "cusk"})
    figure, axes = plt.subplots(figsize=(8, 3.2), layout="constrained")
    axes.bar_label(axes.barh(systems, ratios, color="#2a7ab0"), labels, padding=4)
    axes.axvline(1, color="black", linestyle="--", linewidth=1)
    axes.set_xlim(0, 1.25 * max(ratios))
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_title("Set-up and solve to 1e-8 on an H100, with no options", loc="left")
    axes.set_xlabel("speed over the better of a tuned hypre and AmgX, measured at another time")
    figure.savefig(picture, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="the output of `cusk-bench multigrid`")
    parser.add_argument("picture", type=Path, help="an .svg file")
    arguments = parser.parse_args()
    rows = read_table(arguments.table.read_text(encoding="utf-8"))
    if not rows:
        parser.error(f'{arguments.table} has no table with a column "vs peer"')
    draw(rows, arguments.picture)


if __name__ == "__main__":
    main()
