"""Notice when a job changes something outside its process, such as a scratch file.

Two trials of such a job could disturb each other, so they must not run at the same time.
"""

import os
import sys
from pathlib import Path
from typing import Any

_EVENT_PREFIXES = ("os.", "shutil.", "socket.", "sqlite3.", "subprocess.")
_HARMLESS_EVENTS = frozenset({"os.listdir", "os.putenv", "os.scandir", "os.unsetenv"})


class SideEffectDetector:
    """An audit hook. Python cannot remove one, so each process creates only one detector."""

    def __init__(self) -> None:
        self.has_side_effects = False
        self._ignored_path = ""
        sys.addaudithook(self._observe_event)

    def restart(self, ignored_path: Path) -> None:
        self.has_side_effects, self._ignored_path = False, str(ignored_path)

    def _observe_event(self, name: str, arguments: tuple[Any, ...]) -> None:
        if name == "open":
            is_write = arguments[2] & (os.O_WRONLY | os.O_RDWR)
        else:
            is_write = name.startswith(_EVENT_PREFIXES) and name not in _HARMLESS_EVENTS
        if is_write and arguments[:1] != (self._ignored_path,):
            self.has_side_effects = True
