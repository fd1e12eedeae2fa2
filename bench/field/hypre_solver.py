"""Times hypre, in a build without MPI and with 32-bit indices, on NumPy's or CuPy's memory."""

import ctypes
import sys
from contextlib import ExitStack
from ctypes import byref, c_char_p, c_double, c_int, c_void_p
from functools import partial
from pathlib import Path

from backend import ON_GPU, Array, Matrix, address, default_pool_bytes, sp, synchronize, xp
from hypre_settings import VENDOR_PRODUCT, Configuration
from system import System
from timing import Run, median_run, milliseconds, residual_over_tolerance

PARCSR, ERROR_CONV, COMMUNICATOR = 5555, 256, 0
PROBE_ITERATIONS = 10
# hypre stops on its recurrence's residual, which drifts from the true one.
TOLERANCE_MARGIN = 0.95


class Hypre:
    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(path.resolve()))
        self.call("Initialize")
        self.call("SetMemoryLocation", int(ON_GPU))
        self.call("SetExecutionPolicy", int(ON_GPU))
        self.call("SetUseGpuRand", 1)

    def describe(self) -> str:
        version = c_char_p()
        self.call("Version", byref(version))
        text = (version.value or b"").decode()
        if not ON_GPU:
            return text
        if self.allocates_from_pool():
            return f"{text}, allocating from a pool through cudaMallocAsync"
        return f"{text}. **It does not call cudaMallocAsync, so its set-up may be unfairly long**"

    def allocates_from_pool(self) -> bool:
        a = sp.identity(1000, format="csr")
        before = default_pool_bytes()
        with ExitStack() as handles:
            self.matrix(a, handles)
            return default_pool_bytes() > before

    def measure(self, system: System, configuration: Configuration, seconds: float) -> Run:
        """hypre has no callback, so a short run turns the time limit into one on iterations."""
        x = xp.zeros_like(system.b)
        with ExitStack() as handles:
            a = self.matrix(system.a, handles)
            operands = a, self.vector(system.b, handles), self.vector(x, handles)
            nodal = self.nodal_operands(system, handles) if "AMS" in configuration.choices else []
            run = partial(self.run, system, x, operands, nodal, configuration)
            run(PROBE_ITERATIONS)  # Loads the kernels.
            probe = run(PROBE_ITERATIONS)
            limit = min(int(1e3 * seconds * probe.iterations / probe.solve_ms) + 1, 2**31 - 1)
            return median_run(lambda: run(limit))

    def run(
        self,
        system: System,
        x: Array,
        operands: tuple[c_void_p, ...],
        nodal: list[c_void_p],
        configuration: Configuration,
        max_iterations: int,
    ) -> Run:
        krylov, solver, iterations = configuration.krylov, c_void_p(), c_int()
        x.fill(0)
        with ExitStack() as handles:
            self.call("SetSpGemmUseVendor", int(VENDOR_PRODUCT in configuration.choices))
            if nodal:
                kind, amg = "AMS", self.ams(configuration, nodal, handles)
            else:
                kind, amg = "BoomerAMG", self.boomer_amg(configuration, handles)
            self.call(f"ParCSR{krylov}Create", COMMUNICATOR, byref(solver))
            handles.callback(self.call, f"ParCSR{krylov}Destroy", solver)
            self.call(f"{krylov}SetTol", solver, TOLERANCE_MARGIN * system.rtol)
            self.call(f"{krylov}SetMaxIter", solver, max_iterations)
            if krylov == "PCG":
                self.call("PCGSetTwoNorm", solver, 1)
            cycle = [getattr(self.library, f"HYPRE_{kind}{step}") for step in ("Solve", "Setup")]
            self.call(f"{krylov}SetPrecond", solver, *cycle, amg)
            setup_ms = milliseconds(lambda: self.call(f"ParCSR{krylov}Setup", solver, *operands))
            solve_ms = milliseconds(lambda: self.call(f"ParCSR{krylov}Solve", solver, *operands))
            self.call(f"{krylov}GetNumIterations", solver, byref(iterations))
        residual = residual_over_tolerance(system, x)
        return Run(setup_ms, solve_ms, iterations.value, str(configuration), residual)

    def boomer_amg(self, configuration: Configuration, handles: ExitStack) -> c_void_p:
        amg = c_void_p()
        self.call("BoomerAMGCreate", byref(amg))
        handles.callback(self.call, "BoomerAMGDestroy", amg)
        for name, value in configuration.settings.items():
            self.call(f"BoomerAMGSet{name}", amg, value)
        return amg

    def nodal_operands(self, system: System, handles: ExitStack) -> list[c_void_p]:
        """The gradient, and a vector for each axis."""
        axes = [xp.ascontiguousarray(axis) for axis in system.hints["coordinates"].T]
        handles.callback(axes.clear)  # hypre borrows them until then.
        gradient = self.matrix(system.hints["gradient"], handles)
        return [gradient, *(self.vector(axis, handles) for axis in axes)]

    def ams(
        self, configuration: Configuration, nodal: list[c_void_p], handles: ExitStack
    ) -> c_void_p:
        """One multiplicative cycle, with l1 smoothers, and PMIS in both spaces."""
        ams, aggressive = c_void_p(), int("aggressive" in configuration.choices)
        self.call("AMSCreate", byref(ams))
        handles.callback(self.call, "AMSDestroy", ams)
        settings = {"Dimension": 3, "MaxIter": 1, "Tol": 0.0, "PrintLevel": 0, "CycleType": 1}
        for name, value in settings.items():
            self.call(f"AMSSet{name}", ams, value)
        self.call("AMSSetDiscreteGradient", ams, nodal[0])
        self.call("AMSSetCoordinateVectors", ams, *nodal[1:])
        self.call("AMSSetSmoothingOptions", ams, 1, 1, 1.0, 1.0)
        for space in ("Alpha", "Beta"):
            self.call(f"AMSSet{space}AMGOptions", ams, 8, aggressive, 18, 0.25, 6, 4)
            self.call(f"AMSSet{space}AMGCoarseRelaxType", ams, 18)
        return ams

    def matrix(self, a: Matrix, handles: ExitStack) -> c_void_p:
        """hypre's own form of A, without stored zeros. Making it is not timed."""
        n, kept = a.shape[0], a.data != 0
        kept_before = xp.concatenate([xp.zeros(1, xp.int64), xp.cumsum(kept)])
        counts = xp.diff(kept_before[a.indptr]).astype(xp.int32)
        arrays = counts, xp.arange(n, dtype=xp.int32), a.indices[kept], a.data[kept]
        synchronize()
        ij, matrix = c_void_p(), c_void_p()
        self.call("IJMatrixCreate", COMMUNICATOR, 0, n - 1, 0, a.shape[1] - 1, byref(ij))
        handles.callback(self.call, "IJMatrixDestroy", ij)
        self.call("IJMatrixSetObjectType", ij, PARCSR)
        self.call("IJMatrixInitialize", ij)
        self.call("IJMatrixSetValues", ij, n, *map(address, arrays))
        self.call("IJMatrixAssemble", ij)
        self.call("IJMatrixGetObject", ij, byref(matrix))
        synchronize()
        return matrix

    def vector(self, values: Array, handles: ExitStack) -> c_void_p:
        """hypre's view of the array."""
        ij, vector = c_void_p(), c_void_p()
        self.call("IJVectorCreate", COMMUNICATOR, 0, len(values) - 1, byref(ij))
        handles.callback(self.call, "IJVectorDestroy", ij)
        self.call("IJVectorSetObjectType", ij, PARCSR)
        self.call("IJVectorInitializeShell", ij)
        self.call("IJVectorSetData", ij, address(values))
        self.call("IJVectorInitialize", ij)
        self.call("IJVectorAssemble", ij)
        self.call("IJVectorGetObject", ij, byref(vector))
        return vector

    def call(self, function: str, *arguments: object) -> None:
        """hypre also flags mere warnings as errors, so the recomputed residual decides."""
        converted = [c_double(a) if isinstance(a, float) else a for a in arguments]
        if error := getattr(self.library, f"HYPRE_{function}")(*converted):
            self.library.HYPRE_ClearAllErrors()
            if error != ERROR_CONV:
                print(f"HYPRE_{function} returned {error}", file=sys.stderr)
