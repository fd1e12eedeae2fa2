"""CuPy where it is installed, unless CUSK_DEVICE is "cpu"; otherwise NumPy and SciPy."""

import ctypes
import os
from importlib import import_module
from importlib.util import find_spec
from typing import Any, TypeAlias

Array: TypeAlias = Any
Matrix: TypeAlias = Any

ON_GPU = os.environ.get("CUSK_DEVICE") != "cpu" and find_spec("cupy") is not None
xp = import_module("cupy" if ON_GPU else "numpy")
sp = import_module("cupyx.scipy.sparse" if ON_GPU else "scipy.sparse")


def device_name() -> str:
    return str(xp.cuda.runtime.getDeviceProperties(0)["name"].decode()) if ON_GPU else "the CPU"


def address(array: Array) -> ctypes.c_void_p:
    if not array.flags.c_contiguous:
        raise ValueError("a C library needs a contiguous array")
    return ctypes.c_void_p(array.data.ptr if ON_GPU else array.ctypes.data)


def to_host(value: Array | Matrix) -> Array | Matrix:
    return value.get() if ON_GPU else value


def synchronize() -> None:
    if ON_GPU:
        xp.cuda.Device().synchronize()


def release_memory() -> None:
    """Gives back what CuPy's pool and CUDA's default pool hold unused."""
    if ON_GPU:
        synchronize()
        xp.get_default_memory_pool().free_all_blocks()
        xp.cuda.runtime.memPoolTrimTo(xp.cuda.runtime.deviceGetDefaultMemPool(0), 0)


def default_pool_bytes() -> int:
    """The bytes in use from cudaMallocAsync. CuPy and cusk have pools of their own."""
    synchronize()
    cuda = xp.cuda.runtime
    pool = cuda.deviceGetDefaultMemPool(0)
    return int(cuda.memPoolGetAttribute(pool, cuda.cudaMemPoolAttrUsedMemCurrent))
