"""hypre's configurations: the best known for each system, and a wider list to search."""

import itertools
from typing import NamedTuple

# Each key follows HYPRE_BoomerAMGSet. A value's type, int or float, must be its parameter's.
Settings = dict[str, float]

# One cycle, with PMIS and extended+i interpolation of four entries a row.
COMMON: Settings = {
    "MaxIter": 1,
    "Tol": 0.0,
    "CoarsenType": 8,
    "InterpType": 6,
    "PMaxElmts": 4,
    "KeepTranspose": 1,
    "RAP2": 0,
    "ModuleRAP2": 1,
    "StrongThreshold": 0.25,
}
VENDOR_PRODUCT = "cuSPARSE's product"
CHOICES: dict[str, Settings] = {
    "l1": {"RelaxType": 18},
    "Chebyshev": {"RelaxType": 16},
    **{f"Jacobi {weight}": {"RelaxType": 7, "RelaxWt": weight} for weight in (0.5, 0.7, 0.85)},
    **{f"threshold {value}": {"StrongThreshold": value} for value in (0.25, 0.5, 0.8)},
    "two-stage": {"AggNumLevels": 1, "AggInterpType": 5, "AggPMaxElmts": 4, "AggP12MaxElmts": 4},
    "multipass": {"AggNumLevels": 1, "AggInterpType": 8},
    "interpolation 18": {"InterpType": 18},
    "three functions": {"NumFunctions": 3},
    "filtered": {"FilterFunctions": 1},
    VENDOR_PRODUCT: {},
    # These name what is built around the cycle.
    **{name: {} for name in ("pressure mass", "diagonal Schur", "CPR", "AMS", "aggressive")},
}


class Configuration(NamedTuple):
    krylov: str
    choices: tuple[str, ...]

    @property
    def settings(self) -> Settings:
        return COMMON | {
            key: value for name in self.choices for key, value in CHOICES[name].items()
        }

    def __str__(self) -> str:
        return ", ".join([self.krylov, *self.choices])


def cg(*choices: str) -> Configuration:
    return Configuration("PCG", choices)


def bicgstab(*choices: str) -> Configuration:
    return Configuration("BiCGSTAB", choices)


def blocks(*choices: str) -> Configuration:
    return Configuration("FGMRES", choices)


def either_product(own: Configuration) -> list[Configuration]:
    """The configuration with hypre's own sparse product, and with cuSPARSE's."""
    return [own, Configuration(own.krylov, (*own.choices, VENDOR_PRODUCT))]


SCALAR = [cg("Jacobi 0.7", "threshold 0.25")]
SOLID = [cg("l1", "threshold 0.25", "three functions", "filtered")]
# duct is complex, which this hypre does not take.
BEST_KNOWN = {
    "heat": SCALAR,
    "heat_p2": SCALAR,
    "reservoir": SCALAR,
    "transport": [bicgstab("l1", "threshold 0.5", "two-stage")],
    "bracket": SOLID,
    "bracket_p2": SOLID,
    "girder_p2": SOLID,
    "stokes": [blocks("pressure mass", smoother) for smoother in ("l1", "Jacobi 0.7")],
    "oseen": [blocks("diagonal Schur", "l1")],
    "waterflood": [blocks("CPR", smoother) for smoother in ("l1", "Jacobi 0.7")],
    "eddy": [cg("AMS", "aggressive")],
    "poisson7": either_product(cg("Jacobi 0.85", "multipass")),
    "poisson27": [cg("Jacobi 0.85", "interpolation 18")],
    "poisson5": either_product(cg("Jacobi 0.85")),
    "aniso5": [cg("Jacobi 0.85")],
    "jumps7": [cg("Jacobi 0.85", "multipass")],
    "fem15": either_product(cg("Jacobi 0.85", "interpolation 18")),
    "elasticity": [cg("Jacobi 0.5", "three functions", "filtered")],
    "convdiff7": either_product(bicgstab("Jacobi 0.85", "interpolation 18")),
}


def wider_list(best: Configuration) -> list[Configuration]:
    """Other configurations for the kind of system that `best` serves."""
    if "AMS" in best.choices:
        return [cg("AMS")]
    if best.krylov == "FGMRES":
        cycles = [("l1",), ("Jacobi 0.7",), ("Chebyshev",), ("l1", "two-stage")]
        return [blocks(best.choices[0], *cycle) for cycle in cycles]
    if "three functions" in best.choices:
        unfiltered = [
            ("Chebyshev", "threshold 0.5"),
            ("l1", "threshold 0.5"),
            ("Chebyshev", "threshold 0.5", "two-stage"),
        ]
        filtered = [*unfiltered, ("l1", "threshold 0.25"), ("Chebyshev", "threshold 0.8")]
        return [cg(*choices, "three functions", "filtered") for choices in filtered] + [
            cg(*choices, "three functions") for choices in unfiltered
        ]
    smoothers = ["l1", "Jacobi 0.7", *(["Chebyshev"] if best.krylov == "PCG" else [])]
    return [
        Configuration(best.krylov, (smoother, f"threshold {value}", *coarsening))
        for coarsening, smoother, value in itertools.product(
            ([], ["two-stage"]), smoothers, (0.25, 0.5)
        )
    ]


def configurations(name: str, search: bool) -> list[Configuration]:
    known = BEST_KNOWN.get(name, [])
    return list(dict.fromkeys(known + wider_list(known[0]))) if known and search else known
