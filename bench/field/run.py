"""Times cusk and hypre on the field suite and the model systems, in one run.

Tables go to standard output, and each measurement to standard error as it ends. The status is 1
if a system or a library gave no answer. CuPy's GPU is used, unless CUSK_DEVICE is "cpu".
"""

import argparse
import math
import sys
from argparse import Namespace
from contextlib import closing
from pathlib import Path

import jobs
from catalogue import MODELS, Case, select
from hypre_settings import configurations
from table import Outcome, Row, markdown
from timing import RUNS, Run
from worker import Failure, Worker

LEGEND = f"""Set-up + solve in ms (iterations), the median of {RUNS}.
A ratio is hypre's total over cusk's. Memory is cusk's peak beyond A, b and x, over A's bytes.
The update is to 2 A, in ms."""


def option(text: str) -> tuple[str, str]:
    name, value = text.split("=", 1)
    return name, value


def parse_arguments() -> tuple[Namespace, list[Case]]:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("systems", nargs="*", metavar="system[:level]", help="or field (default), coupled, models")
    add("--cusk", type=Path, required=True, metavar="LIBDIR", help="the folder of libcusk_c.so.0")
    add("--meshes", type=Path, metavar="DIR", help="as make_meshes.py writes it")
    add("--hypre", type=Path, metavar="LIBRARY", help="libHYPRE.so, without MPI, 32-bit indices")
    add("--search", action="store_true", help="try more than hypre's best known configuration")
    add("--no-hints", action="store_true", help="leave out cusk's runs with hints")
    add("--option", type=option, action="append", default=[], metavar="NAME=VALUE", help="for cusk")
    add("--limit", type=float, default=5, metavar="SECONDS", help="for each solve; 5 by default")
    add("--report", action="store_true", help="print cusk's levels and reports, from further runs")
    arguments = parser.parse_intermixed_args()
    if not 0 < arguments.limit < math.inf:
        parser.error("--limit must be a positive number")
    if arguments.search and not arguments.hypre:
        parser.error("--search needs --hypre")
    try:
        texts = arguments.systems or ["field"]
        return arguments, [case for text in texts for case in select(text, arguments.meshes)]
    except ValueError as error:
        parser.error(str(error))


def noted(case: Case, who: str, outcome: Run | Failure) -> Run | Failure:
    if isinstance(outcome, Run):
        text = f"{outcome} by {outcome.method}; residual {outcome.residual:.2g} of the tolerance"
    else:
        text = f"no answer: {outcome.reason}"
    print(f"{case}, {who}: {text}", file=sys.stderr)
    return outcome


def best_of_hypre(worker: Worker, arguments: Namespace, case: Case) -> Outcome:
    best: Outcome = None
    for configuration in configurations(case.name, arguments.search):
        # A solve that takes far longer than the best total cannot win.
        seconds = min(arguments.limit, 2e-3 * best.total_ms if isinstance(best, Run) else math.inf)
        outcome = worker.call(jobs.time_hypre, arguments, case, configuration, seconds)
        noted(case, "hypre", outcome)
        if not isinstance(best, Run) or (
            isinstance(outcome, Run) and outcome.total_ms < best.total_ms
        ):
            best = outcome
    return best


def measure(worker: Worker, arguments: Namespace, case: Case) -> Row:
    facts = worker.call(jobs.rows_and_hints, arguments, case)
    if isinstance(facts, Failure):
        return Row(case, plain=noted(case, "assembly", facts))
    row, hints = Row(case, facts[0]), facts[1]
    # Without its hints, a curl-curl system takes thousands of iterations.
    if arguments.no_hints or "gradient" not in hints:
        row.plain = noted(case, "cusk", worker.call(jobs.time_cusk, arguments, case, False))
    if not arguments.no_hints:
        row.hinted = row.plain
        if hints:
            outcome = worker.call(jobs.time_cusk, arguments, case, True)
            row.hinted = noted(case, f"cusk with {', '.join(hints)}", outcome)
    if arguments.hypre:
        row.hypre = best_of_hypre(worker, arguments, case)
    return row


def print_reports(worker: Worker, arguments: Namespace, row: Row) -> None:
    has_hinted_run = row.hinted is not None and row.hinted is not row.plain
    for with_hints in [False] * (row.plain is not None) + [True] * has_hinted_run:
        print(f"\n{row.case}, {'with' if with_hints else 'without'} hints:\n\n```", flush=True)
        outcome = worker.call(jobs.log_cusk, arguments, row.case, with_hints)
        print(f"no answer: {outcome.reason}\n```" if isinstance(outcome, Failure) else "```")


def main() -> None:
    arguments, cases = parse_arguments()
    # A job holds a system's assembly, and up to six set-ups and solves.
    with closing(Worker(seconds_a_job=120 + 10 * arguments.limit)) as worker:
        cusk = worker.call(jobs.describe_cusk, arguments)
        if isinstance(cusk, Failure):
            sys.exit(f"cusk could not be loaded: {cusk.reason}")
        print(f"{cusk}.", flush=True)
        hypre = worker.call(jobs.describe_hypre, arguments) if arguments.hypre else None
        if isinstance(hypre, Failure):
            print(f"hypre could not be loaded: {hypre.reason}", flush=True)
            arguments.hypre = None
        elif hypre:
            print(f"{hypre}.", flush=True)
        print(LEGEND, flush=True)

        rows: list[Row] = []
        for are_models in (False, True):
            group = [case for case in cases if (case.name in MODELS) == are_models]
            if measured := [measure(worker, arguments, case) for case in group]:
                print(f"\n{markdown(measured)}", flush=True)
                rows += measured
        worker.close()  # cusk reads CUSK_LOG once, so the reports need a new process.
        for row in rows if arguments.report else ():
            print_reports(worker, arguments, row)
    outcomes = [outcome for row in rows for outcome in (row.hinted, row.plain, row.hypre)]
    sys.exit(int(any(isinstance(outcome, Failure) for outcome in [hypre, *outcomes])))


if __name__ == "__main__":
    main()
