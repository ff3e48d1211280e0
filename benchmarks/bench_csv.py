"""`mrteach join` from CSV to CSV against pandas and DuckDB, and on ten times the input."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import inputs
from measure import (
    GROWTH_HEADER,
    Implementation,
    compare_implementations,
    measure_growth,
    print_table,
    run_command,
)

type CreateCommand = Callable[[Path], list[object]]  # takes the output file

PEER = Path(__file__).parent / "peers" / "tables.py"


def create_join_command(source: Path, strategy: str, output: Path) -> list[object]:
    files = source / "order.txt", source / "user.txt"
    return [sys.executable, "-m", "mrteach", "join", *files, "--strategy", strategy, "-o", output]


def create_peer_command(source: Path, name: str, output: Path) -> list[object]:
    return [sys.executable, PEER, name, source, output]


def create_implementation(create_command: CreateCommand) -> Implementation:
    def write_output(directory: Path) -> None:
        directory.mkdir()
        run_command(*create_command(directory / "part-0"))

    return write_output


def compare_with_peers(directory: Path) -> None:
    source = inputs.write_shop(directory / "shop", header=True)
    commands = {
        "mrteach join": partial(create_join_command, source, "reduce-side"),
        "mrteach join --strategy broadcast": partial(create_join_command, source, "broadcast"),
        "pandas with pyarrow installed": partial(create_peer_command, source, "pandas"),
        'pandas with engine="pyarrow"': partial(create_peer_command, source, "pandas-pyarrow"),
        "DuckDB": partial(create_peer_command, source, "duckdb"),
    }
    implementations = {name: create_implementation(command) for name, command in commands.items()}
    compare_implementations("CSV to CSV", implementations, directory)


def measure_scaling(directory: Path) -> None:
    rows = []
    for hot_share, strategies in [(0, ["reduce-side", "broadcast"]), (0.5, ["reduce-side"])]:
        sources = inputs.write_two_sizes(directory, header=True, hot_share=hot_share)
        for strategy in strategies:
            output = directory / "joined.csv"
            commands = [create_join_command(source, strategy, output) for source in sources]
            title = f"{strategy}, one key has half the rows" if hot_share else strategy
            rows.append([title, *measure_growth(*commands, output)])
    print_table("`mrteach join` on ten times the input", GROWTH_HEADER, rows)


def run_benchmark(directory: Path) -> None:
    compare_with_peers(directory)
    measure_scaling(directory)
