"""Draws the README's chart from the tables that field/run.py prints."""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt


def cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip().strip("|").split("|")]


def read_ratios(text: str) -> dict[str, float]:
    """Each system's speed over hypre's: with hints where a table has that column."""
    ratios: dict[str, float] = {}
    header: list[str] = []
    for line in text.splitlines():
        if not line.startswith("|"):
            header = []
        elif not header:
            header = cells(line)
        elif "ratio, none" in header:
            row = dict(zip(header, cells(line), strict=True))
            ratio = row.get("ratio, hints", row["ratio, none"])
            if row["rows"] and ratio.endswith("x"):
                ratios[row["system"].split(":")[0]] = float(ratio.removesuffix("x"))
    return ratios


def draw(ratios: dict[str, float], picture: Path) -> None:
    # With the salt and no date, the same tables give the same file.
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "cusk"})
    figure, axes = plt.subplots(figsize=(8, 5.4), layout="constrained")
    bars = axes.barh(list(ratios), list(ratios.values()), color="#2a7ab0")
    axes.bar_label(bars, fmt="%.1fx", padding=4)
    axes.axvline(1, color="black", linestyle="--", linewidth=1)
    axes.set_xlim(0, 1.1 * max(ratios.values()))
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_title("Set-up and solve with the default method, in double precision", loc="left")
    axes.set_xlabel("speed over a tuned hypre")
    figure.savefig(picture, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, help="the output of field/run.py, with hypre")
    parser.add_argument("picture", type=Path, help="an .svg file")
    arguments = parser.parse_args()
    ratios = read_ratios(arguments.tables.read_text(encoding="utf-8"))
    if not ratios:
        parser.error(f'{arguments.tables} has no table with a column "ratio, none"')
    draw(ratios, arguments.picture)


if __name__ == "__main__":
    main()
