"""What the driver asks of its worker, which keeps the libraries and the latest system."""

import os
from argparse import Namespace
from functools import cache, lru_cache
from pathlib import Path

from backend import device_name, release_memory
from catalogue import Case, generate
from cusk_solver import Cusk
from hypre_coupled import measure_blocks
from hypre_settings import Configuration
from hypre_solver import Hypre
from system import System
from timing import Run

load_hypre = cache(Hypre)


@lru_cache(maxsize=1)
def system_of(case: Case, meshes: Path | None) -> System:
    release_memory()
    system = generate(case, meshes)
    release_memory()
    return system


def describe_cusk(arguments: Namespace) -> str:
    return f"{Cusk(arguments.cusk, arguments.option).describe()}, on {device_name()}"


def describe_hypre(arguments: Namespace) -> str:
    return load_hypre(arguments.hypre).describe()


def rows_and_hints(arguments: Namespace, case: Case) -> tuple[int, list[str]]:
    system = system_of(case, arguments.meshes)
    return len(system.b), list(system.hints)


def time_cusk(arguments: Namespace, case: Case, with_hints: bool) -> Run:
    cusk = Cusk(arguments.cusk, arguments.option)
    return cusk.measure(system_of(case, arguments.meshes), with_hints, arguments.limit)


def time_hypre(
    arguments: Namespace, case: Case, configuration: Configuration, seconds: float
) -> Run:
    system = system_of(case, arguments.meshes)
    hypre = load_hypre(arguments.hypre)
    if configuration.krylov == "FGMRES":
        return measure_blocks(hypre, system, configuration, seconds)
    return hypre.measure(system, configuration, seconds)


def log_cusk(arguments: Namespace, case: Case, with_hints: bool) -> Run:
    """Solves once with cusk's log on standard output. The log stays on in this process."""
    os.environ["CUSK_LOG"] = "1"
    os.dup2(1, 2)
    cusk = Cusk(arguments.cusk, arguments.option)
    return cusk.run(system_of(case, arguments.meshes), with_hints, arguments.limit)
