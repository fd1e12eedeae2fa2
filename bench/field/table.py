"""The results as a Markdown table."""

import statistics
from dataclasses import dataclass

from catalogue import Case
from timing import Run
from worker import Failure

Outcome = Run | Failure | None


@dataclass
class Row:
    case: Case
    rows: int | None = None
    hinted: Outcome = None
    plain: Outcome = None
    hypre: Outcome = None


def times(outcome: Outcome) -> str:
    return "no answer" if isinstance(outcome, Failure) else str(outcome or "")


def ratio(peer: Outcome, own: Outcome) -> float | None:
    return peer.total_ms / own.total_ms if isinstance(peer, Run) and isinstance(own, Run) else None


def memory(outcome: Outcome) -> float | None:
    return outcome.peak_memory if isinstance(outcome, Run) else None


def update(outcome: Outcome) -> str:
    return f"{outcome.update_ms:.1f}" if isinstance(outcome, Run) and outcome.update_ms else ""


def multiple(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}x"


def mean_ratio(pairs: list[tuple[Outcome, Outcome]]) -> str:
    """Over the systems that both solved. It says so if hypre solved more."""
    ratios = [value for pair in pairs if (value := ratio(*pair))]
    if not ratios:
        return ""
    solved = sum(isinstance(peer, Run) for peer, _ in pairs)
    count = f" ({len(ratios)} of {solved})" if len(ratios) < solved else ""
    return multiple(statistics.geometric_mean(ratios)) + count


def markdown(rows: list[Row]) -> str:
    """Columns with nothing in them are left out."""
    columns = {
        "system": [str(row.case) for row in rows],
        "rows": [f"{row.rows:,}" if row.rows else "" for row in rows],
        "cusk, hints": [times(row.hinted) for row in rows],
        "cusk, none": [times(row.plain) for row in rows],
        "hypre": [times(row.hypre) for row in rows],
        "ratio, hints": [multiple(ratio(row.hypre, row.hinted)) for row in rows],
        "ratio, none": [multiple(ratio(row.hypre, row.plain)) for row in rows],
        "memory, hints": [multiple(memory(row.hinted)) for row in rows],
        "memory, none": [multiple(memory(row.plain)) for row in rows],
        "update": [update(row.hinted or row.plain) for row in rows],
        "hypre's configuration": [
            row.hypre.method if isinstance(row.hypre, Run) else "" for row in rows
        ],
    }
    columns = {title: cells for title, cells in columns.items() if any(cells)}
    lines = [list(columns), *map(list, zip(*columns.values(), strict=True))]
    means = {
        "ratio, hints": mean_ratio([(row.hypre, row.hinted) for row in rows]),
        "ratio, none": mean_ratio([(row.hypre, row.plain) for row in rows]),
    }
    if any(means.values()):
        lines.append(["geometric mean", *(means.get(title, "") for title in list(columns)[1:])])
    header, *body = (f"| {' | '.join(line)} |" for line in lines)
    return "\n".join([header, "|---" * len(columns) + "|", *body])
