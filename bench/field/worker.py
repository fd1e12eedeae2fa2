"""Runs jobs in another process, so that a crash or a hang costs only the job that met it."""

import multiprocessing
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, NamedTuple, TypeVar

from timing import NoAnswer

T = TypeVar("T")


class Failure(NamedTuple):
    reason: str
    is_fatal: bool = True  # The process may be unfit for more, as after an error in CUDA.


def serve(connection: Connection) -> None:
    while True:
        job, arguments = connection.recv()
        try:
            connection.send(job(*arguments))
        except NoAnswer as error:
            connection.send(Failure(str(error), is_fatal=False))
        except Exception as error:
            connection.send(Failure(f"{type(error).__name__}: {error}"))


class Worker:
    """Starts its process at the first job, and again after a fatal failure."""

    def __init__(self, seconds_a_job: float) -> None:
        self.seconds = seconds_a_job
        self.process: BaseProcess | None = None

    def call(self, job: Callable[..., T], *arguments: Any) -> T | Failure:
        if self.process is None:
            context = multiprocessing.get_context("spawn")
            self.connection, other_end = context.Pipe()
            self.process = context.Process(target=serve, args=(other_end,), daemon=True)
            self.process.start()
            other_end.close()
        result: T | Failure = Failure(f"the process hung for {self.seconds:g} s")
        try:
            self.connection.send((job, arguments))
            if self.connection.poll(self.seconds):
                result = self.connection.recv()
        except (EOFError, OSError):
            self.process.join(self.seconds)
            result = Failure(f"the process ended with status {self.process.exitcode}")
        if isinstance(result, Failure) and result.is_fatal:
            self.close()
        return result

    def close(self) -> None:
        if self.process is not None:
            self.process.kill()
            self.process.join()
            self.connection.close()
            self.process = None
