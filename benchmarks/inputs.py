"""Seeded inputs for the benchmarks. The variable SEED chooses other data of the same shape."""

import os
import random
from collections.abc import Callable, Iterable
from pathlib import Path

USER_COUNT, ORDER_COUNT = 200_000, 2_000_000
SEED = int(os.environ.get("SEED", "1"))

_NAMES = ["senge", "laoli", "shuaishuai", "laoyang", "nana", "dingding", "小林", "欧阳娜娜"]


def format_hexadecimal_id(number: int) -> str:
    return f"{(number * 0x9E3779B97F4A7C15 + SEED) % 2**48:012x}"


def write_shop(
    directory: Path,
    user_count: int = USER_COUNT,
    order_count: int = ORDER_COUNT,
    *,
    header: bool = False,
    hot_share: float = 0,
    format_id: Callable[[int], str] = format_hexadecimal_id,
    padding: str = "",
) -> Path:
    """user.txt and order.txt. One user has `hot_share` of the orders; 5% of the rest have none."""
    rng = random.Random(SEED)
    users = (
        f"{format_id(n)},{rng.choice(_NAMES)},{rng.randint(16, 80)},"
        f"{rng.choice(['male', 'female'])},{rng.choice(_NAMES)}{padding}"
        for n in rng.sample(range(user_count), user_count)
    )
    id_count = round(user_count / 0.95)
    buyers = (
        0 if rng.random() < hot_share else rng.randrange(id_count) for _ in range(order_count)
    )
    orders = (f"order{n},{format_id(buyer)}" for n, buyer in enumerate(buyers))
    _write_lines(directory / "user.txt", "uid,name,age,gender,friend\n" if header else "", users)
    _write_lines(directory / "order.txt", "oid,uid\n" if header else "", orders)
    return directory


def write_two_sizes(directory: Path, *, header: bool = False, hot_share: float = 0) -> list[Path]:
    """The usual shop, and one of ten times its size."""
    return [
        write_shop(
            directory / f"shop{factor}",
            USER_COUNT * factor,
            ORDER_COUNT * factor,
            header=header,
            hot_share=hot_share,
        )
        for factor in (1, 10)
    ]


def write_words(directory: Path, line_count: int) -> Path:
    """Ten words to a line, from 50,000 words whose frequencies follow Zipf's law."""
    vocabulary = [f"w{rank}" for rank in range(50_000)]
    weights = [1 / rank for rank in range(1, 50_001)]
    words = random.Random(SEED).choices(vocabulary, weights, k=10 * line_count)
    lines = (" ".join(words[start : start + 10]) for start in range(0, len(words), 10))
    _write_lines(directory / "words.txt", "", lines)
    return directory


def _write_lines(path: Path, header: str, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(header)
        file.writelines(line + "\n" for line in lines)
