"""Times cusk through its C interface, on NumPy's or CuPy's memory."""

import ctypes
import time
from contextlib import ExitStack
from ctypes import POINTER, Structure, byref, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from dataclasses import replace
from pathlib import Path
from typing import Any

from backend import ON_GPU, Array, Matrix, address, sp, xp
from system import System
from timing import NoAnswer, Run, checked, median_run, milliseconds, residual_over_tolerance

# From <cusk/c.h>.
TYPES = {"int32": 101, "int64": 102, "float64": 104, "complex128": 106}
MEMORY = 202 if ON_GPU else 201
Callback = ctypes.CFUNCTYPE(c_int, c_int64, c_double, c_void_p)


class CArray(Structure):
    _fields_ = [("data", c_void_p), ("size", c_int64), ("type", c_int), ("memory", c_int)]


class Report(Structure):
    """The first members of cusk_report."""

    _fields_ = [
        ("converged", c_int),
        ("iterations", c_int64),
        ("relative_residual", c_double),
        ("setup_ms", c_double),
        ("solve_ms", c_double),
        ("status", c_char_p),
        ("method", c_char_p),
        ("preconditioner", c_char_p),
    ]


class MemoryStats(Structure):
    """The first members of cusk::MemoryStats, and room for the rest."""

    _fields_ = [("bytes_in_use", c_size_t), ("peak_bytes", c_size_t), ("rest", c_size_t * 30)]


class MemoryCounter:
    """The C interface has no memory statistics, so this calls <cusk/core/memory.hpp> by symbol."""

    def __init__(self, library: ctypes.CDLL) -> None:
        self.device = 0 if ON_GPU else -1
        self.stats = library["_ZN4cusk12memory_statsENS_6DeviceE"]
        self.stats.restype = MemoryStats
        self.reset_peak = library["_ZN4cusk17reset_peak_memoryENS_6DeviceE"]
        self.baseline = 0

    def start(self) -> None:
        self.reset_peak(self.device)
        self.baseline = self.stats(self.device).bytes_in_use

    def peak_bytes(self) -> int:
        return int(self.stats(self.device).peak_bytes) - self.baseline


def lend(array: Array) -> CArray:
    return CArray(address(array), array.size, TYPES[array.dtype.name], MEMORY)


def cancel_after(seconds: float) -> Any:
    """The clock starts at the first call, so that loading kernels does not count."""
    deadline = None

    def is_late(*_: object) -> bool:
        nonlocal deadline
        deadline = deadline or time.perf_counter() + seconds
        return time.perf_counter() > deadline

    return Callback(is_late)


class Cusk:
    def __init__(self, folder: Path, options: list[tuple[str, str]]) -> None:
        self.library = ctypes.CDLL(str(folder.resolve() / "libcusk_c.so.0"))
        self.library.cusk_last_error.restype = self.library.cusk_version.restype = c_char_p
        self.options, self.memory = options, MemoryCounter(self.library)
        self.call("set_device", b"cuda:0" if ON_GPU else b"cpu")

    def describe(self) -> str:
        options = "".join(f", {name}={value}" for name, value in self.options)
        return f"cusk {self.library.cusk_version().decode()}{options}"

    def measure(self, system: System, with_hints: bool, seconds: float) -> Run:
        """Only a first run has the time limit, since a callback slows a solve."""
        checked(self.run(system, with_hints, seconds))
        return median_run(lambda: self.run(system, with_hints))

    def run(self, system: System, with_hints: bool, seconds: float | None = None) -> Run:
        a, x = system.a, xp.zeros_like(system.b)
        solver, report = c_void_p(), POINTER(Report)()
        callback = None if seconds is None else cancel_after(seconds)
        matrix: list[c_void_p] = []
        with ExitStack() as handles:

            def set_up() -> None:
                matrix.append(self.matrix(a, handles))
                self.call("solver_create", byref(solver), matrix[0])
                handles.callback(self.call, "solver_destroy", solver)
                for name, value in [("rtol", str(system.rtol)), *self.options]:
                    self.call("solver_set_option", solver, name.encode(), value.encode())
                for name, hint in system.hints.items() if with_hints else ():
                    self.set_hint(solver, name, hint, handles)
                self.call("solver_set_callback", solver, callback, None)
                self.call("solver_set_up", solver)

            def update() -> None:
                self.call("matrix_set_values", matrix[0], lend(a.data))
                self.call("solver_set_up", solver)

            self.memory.start()
            setup_ms = milliseconds(set_up)
            solve_ms = milliseconds(
                lambda: self.call("solver_solve", solver, lend(system.b), lend(x))
            )
            peak = self.memory.peak_bytes() / (a.data.nbytes + a.indices.nbytes + a.indptr.nbytes)
            self.call("solver_get_report", solver, byref(report))
            method = f"{report[0].method.decode()} with {report[0].preconditioner.decode()}"
            residual = residual_over_tolerance(system, x)
            run = Run(setup_ms, solve_ms, report[0].iterations, method, residual)
            # On the CPU cusk copies A, b and x: its peak includes them, and it sees no writes.
            if not ON_GPU:
                return run
            a.data *= 2
            try:
                return replace(run, peak_memory=peak, update_ms=milliseconds(update))
            finally:
                a.data /= 2

    def matrix(self, a: Matrix, handles: ExitStack) -> c_void_p:
        matrix, arrays = c_void_p(), map(lend, (a.indptr, a.indices, a.data))
        self.call("matrix_create_csr", byref(matrix), *map(c_int64, a.shape), *arrays, 0)
        handles.callback(self.call, "matrix_destroy", matrix)
        return matrix

    def set_hint(
        self, solver: c_void_p, name: str, hint: Array | Matrix, handles: ExitStack
    ) -> None:
        if sp.issparse(hint):
            self.call("solver_set_matrix_hint", solver, name.encode(), self.matrix(hint, handles))
        else:
            values = xp.ascontiguousarray(hint)
            self.call(
                "solver_set_hint", solver, name.encode(), lend(values), hint.size // len(hint), 0
            )

    def call(self, function: str, *arguments: object) -> None:
        if getattr(self.library, f"cusk_{function}")(*arguments) != 0:
            raise NoAnswer(self.library.cusk_last_error().decode())
