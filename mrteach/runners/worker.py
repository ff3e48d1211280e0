"""One worker process, which can be sent calls, measured and killed."""

import math
import os
import signal
import sys
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from loky import ProcessPoolExecutor
from loky.backend import resource_tracker

from mrteach.runners.process_state import ProcessState


class ResourceUsage(NamedTuple):
    cpu_seconds: float
    memory_bytes: int


class Worker:
    """Starts with its first call, and again after a kill. loky needs no fork and no main guard.

    `environment` is added to the caller's. Calls run in `directory`, by default the caller's.
    """

    def __init__(
        self, environment: Mapping[str, str] = frozendict(), directory: Path | None = None
    ) -> None:
        # Workers already use every core, and numpy's own threads would only spin.
        self._environment = {"OPENBLAS_NUM_THREADS": "1", **environment}
        self._directory = directory
        self._call_directory = Path()
        self._executor: Any = None
        self._pid: Future[int] | None = None

    def submit[*Ts, T](self, function: Callable[[*Ts], T], *arguments: *Ts) -> Future[T]:
        """Call `function` in the worker, with this process's current settings."""
        if self._pid and self._pid.done() and not _is_running(self._pid):
            self.kill()  # it died while it was idle
        if not self._executor:
            self._executor = self._create_executor()
            self._pid = self._executor.submit(_initialize, os.getpid())
        self._call_directory = self._directory or Path.cwd()
        state = ProcessState.capture(os.environ | self._environment)
        return self.submit_next(_call_with_state, state, sys.path[:], function, arguments)

    def _create_executor(self) -> Any:
        """One executor for each process: when its process dies, an executor fails all its calls."""
        _start_resource_tracker()
        return ProcessPoolExecutor(1, env=self._environment)

    def submit_next[*Ts, T](self, function: Callable[[*Ts], T], *arguments: *Ts) -> Future[T]:
        """Call `function` in the same process as the previous call. It fails if that has died."""
        future: Future[T]
        try:
            future = self._executor.submit(_call_in, self._call_directory, function, arguments)
        except BrokenExecutor as error:
            future = Future()
            future.set_exception(error)
        return future

    def measure_usage(self) -> ResourceUsage:
        """Both figures are 0 without a live process."""
        if self._pid and self._pid.done() and not self._pid.exception():
            return measure_process_tree(self._pid.result())
        return ResourceUsage(0, 0)

    def kill(self) -> None:
        if self._executor:
            executor, self._executor, self._pid = self._executor, None, None
            executor.shutdown(wait=True, kill_workers=True)


def measure_process_tree(pid: int) -> ResourceUsage:
    """The CPU time so far and the resident memory now, of a process and its descendants."""
    cpu_seconds, memory_bytes = 0.0, 0
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error):
                cpu_seconds += sum(process.cpu_times()[:4])  # its own, and its ended children's
                memory_bytes += process.memory_info().rss
    return ResourceUsage(cpu_seconds, memory_bytes)


def _is_running(pid: Future[int]) -> bool:
    with suppress(psutil.Error, BrokenExecutor):
        return psutil.Process(pid.result()).status() != psutil.STATUS_ZOMBIE
    return False


@cache
def _start_resource_tracker() -> None:
    """That process frees the locks of killed workers. We kill on purpose, so it need not warn."""
    warning_options = sys.warnoptions[:]
    sys.warnoptions.append("ignore:resource_tracker")
    try:
        resource_tracker.ensure_running()
    finally:
        sys.warnoptions[:] = warning_options


def _initialize(parent_pid: int) -> int:
    # loky would restart a process whose memory has grown, and warn about it.
    sys.modules["loky.process_executor"]._MAX_MEMORY_LEAK_SIZE = math.inf  # type: ignore[attr-defined]
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on an interrupt, the parent kills the worker
    threading.Thread(
        target=_exit_with_parent, args=[psutil.Process(parent_pid)], daemon=True
    ).start()
    return os.getpid()


def _exit_with_parent(parent: psutil.Process) -> None:
    """A restarted kernel must not leave its workers behind."""
    never_set = threading.Event()
    while parent.is_running():
        never_set.wait(1)
    os._exit(1)


def _call_with_state[T](
    state: ProcessState,
    import_path: list[str],
    function: Callable[..., T],
    arguments: tuple[object, ...],
) -> T:
    sys.path[:] = import_path
    for name in os.environ.keys() - state.environment.keys():
        del os.environ[name]
    state.apply()
    return function(*arguments)


def _call_in[T](directory: Path, function: Callable[..., T], arguments: tuple[object, ...]) -> T:
    with suppress(FileNotFoundError):
        os.chdir(directory)
    try:
        return function(*arguments)
    finally:
        os.chdir(sys.prefix)  # Windows cannot delete a process's working directory
