"""Ten times the input: how time and memory grow, also with a hot key."""

import sys
from pathlib import Path

import inputs
import jobs
from measure import GROWTH_HEADER, measure_growth, print_table

JOBS_BY_HOT_SHARE = {0: ["tuples", "dataclasses", "secondary-sort"], 0.5: ["secondary-sort"]}


def run_benchmark(directory: Path) -> None:
    rows = []
    for hot_share, names in JOBS_BY_HOT_SHARE.items():
        sources = inputs.write_two_sizes(directory, hot_share=hot_share)
        for name in names:
            output = directory / "output"
            commands = [[sys.executable, jobs.__file__, name, source, output] for source in sources]
            title = f"{name}, one key has half the rows" if hot_share else name
            rows.append([title, *measure_growth(*commands, output)])
    print_table("Ten times the input", GROWTH_HEADER, rows)
