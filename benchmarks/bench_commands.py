"""Every command, on a small and on a large input, beside printing the help."""

import shutil
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import inputs
import jobs
from bench_grade import write_class
from bench_streaming import build_options
from measure import measure_seconds, print_table, run_command

from mrteach.bundled import NOTEBOOKS

EXAMPLES = Path(__file__).parents[1] / "examples"
ORDER_COUNTS = (20, 150_000)

type Arguments = Sequence[object]


def list_commands(directory: Path, output: Path) -> list[tuple[str, Arguments, Arguments]]:
    """Each command's title, and its arguments for the small and for the large input."""
    shops, tables = (
        [
            inputs.write_shop(directory / f"{n}{has_header}", n // 10, n, header=has_header)
            for n in ORDER_COUNTS
        ]
        for has_header in (False, True)
    )
    (job_path := directory / "job.py").write_text(
        f"import runpy, mrteach\njob = runpy.run_path({jobs.__file__!r})['JOBS']['tuples']\n",
        encoding="utf-8",
    )
    notebooks = write_class(directory / "class", "04")
    (one_notebook := directory / "student").mkdir()
    shutil.copy(notebooks[0], one_notebook)
    assignments = [EXAMPLES / "library_loans.py", EXAMPLES / "problem_bank.py"]
    sizes = " or ".join(f"{count:,}" for count in ORDER_COUNTS) + " orders"
    return [
        (
            "`lab --no-open`: one lesson or all",
            ["lab", "--no-open", output, "--lessons", 4],
            ["lab", "--no-open", output],
        ),
        (
            "`progress`: one worked lesson or all",
            ["progress", NOTEBOOKS, "--lessons", 4],
            ["progress", NOTEBOOKS],
        ),
        (
            "`assign`: one example or the problem bank",
            *(["assign", path, "-o", output / "task.ipynb"] for path in assignments),
        ),
        (
            f"`grade`: 1 or {len(notebooks)} notebooks",
            *(["grade", path, "-o", output] for path in (one_notebook, directory / "class")),
        ),
        (f"`check`: {sizes}", *(["check", job_path, shop] for shop in shops)),
        (
            f"`streaming`: {sizes}",
            *(
                ["streaming", *build_options("join", shop, directory), "-output", output / "parts"]
                for shop in shops
            ),
        ),
        (
            f"`join`: {sizes}",
            *(["join", table / "order.txt", table / "user.txt"] for table in tables),
        ),
        (
            f"`join --verify`: {sizes}",
            *(["join", table / "order.txt", table / "user.txt", "--verify"] for table in tables),
        ),
    ]


def run_benchmark(directory: Path) -> None:
    output = directory / "output"

    def measure_command(arguments: Arguments) -> float:
        shutil.rmtree(output, ignore_errors=True)
        output.mkdir()
        return measure_seconds(partial(run_command, sys.executable, "-m", "mrteach", *arguments), 1)

    start_seconds = measure_seconds(partial(run_command, sys.executable, "-m", "mrteach", "--help"))
    rows = []
    for title, *cases in list_commands(directory, output):
        small, large = map(measure_command, cases)
        rows.append((title, f"{small:.2f} s", f"{small / start_seconds:.0f}", f"{large:.2f} s"))
    print_table("Every command", ["", "small", "time ÷ `--help`", "large"], rows)
