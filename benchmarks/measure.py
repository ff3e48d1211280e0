"""Time implementations in turn, check that their outputs agree, and print medians and ratios."""

import os
import shutil
import statistics
import subprocess
import time
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

type Implementation = Callable[[Path], object]  # writes part files into a new directory

ROUNDS = int(os.environ.get("ROUNDS", "3"))  # more rounds give steadier medians
GROWTH_HEADER = ("", "time at 1×", "time at 10× ÷ time at 1×", "memory at 1×", "memory at 10×")


def run_command(*command: object, cwd: Path | None = None, measure_memory: bool = False) -> int:
    """Returns the peak resident memory of any one of its processes, if that is measured."""
    child = psutil.Popen(
        list(map(str, command)),
        cwd=cwd,
        env=os.environ | {"LC_ALL": "C.UTF-8"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    peak = 0
    while measure_memory and child.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, *(p.memory_info().rss for p in [child, *child.children(True)]))
        time.sleep(0.05)
    if child.wait():
        raise SystemExit(f"This command failed: {' '.join(map(str, command))}")
    return peak


def measure_seconds(function: Callable[[], object], rounds: int = ROUNDS) -> float:
    """The median wall-clock time of a call."""
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def measure_growth(
    small_command: Sequence[object], large_command: Sequence[object], output: Path
) -> list[str]:
    """The cells below `GROWTH_HEADER`. Both commands write `output`, a file or a directory.

    The small command runs before and after the large one, because the machine's speed drifts.
    """

    def measure_command(command: Sequence[object]) -> tuple[float, int]:
        start = time.perf_counter()
        peak = run_command(*command, measure_memory=True)
        seconds = time.perf_counter() - start
        (shutil.rmtree if output.is_dir() else Path.unlink)(output)
        return seconds, peak

    commands = [small_command] * 2 + [large_command] + [small_command] * 2
    times, peaks = map(list, zip(*map(measure_command, commands), strict=True))
    large_seconds, large_peak = times.pop(2), peaks.pop(2)
    small_seconds = statistics.mean(times)
    memory = [f"{peak / 1e6:.0f} MB" for peak in (max(peaks), large_peak)]
    return [f"{small_seconds:.1f} s", f"{large_seconds / small_seconds:.1f}", *memory]


def compute_digest(directory: Path) -> tuple[int, int]:
    """The line count of the part files, and a checksum that does not depend on their order."""
    line_count = checksum = 0
    for part in directory.glob("part-*"):
        with part.open("rb") as file:
            for line in file:
                line_count, checksum = line_count + 1, checksum + zlib.crc32(line.rstrip())
    return line_count, checksum


def compare_implementations(
    title: str, implementations: Mapping[str, Implementation], directory: Path
) -> None:
    times: dict[str, list[float]] = {name: [] for name in implementations}
    digests = {}
    output = directory / "output"
    for _ in range(ROUNDS):
        for name, implementation in implementations.items():
            times[name].append(measure_seconds(partial(implementation, output), 1))
            digests[name] = digests.get(name) or compute_digest(output)
            shutil.rmtree(output)
    if len(set(digests.values())) > 1 or not min(digests.values())[0]:
        raise SystemExit(f"The outputs differ or are empty: {digests}")
    medians = {name: statistics.median(runs) for name, runs in times.items()}
    first = next(iter(medians.values()))
    rows = [(name, f"{median:.2f} s", f"{median / first:.2f}") for name, median in medians.items()]
    line_count = min(digests.values())[0]
    print_table(f"{title}: {line_count:,} lines", ["", "median", "time ÷ first row"], rows)


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(f"\n### {title}\n")
    for cells in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(cells) + " |", flush=True)
