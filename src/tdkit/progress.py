"""A progress bar that appears only for a person, and only when work takes over a second."""

import sys
import threading
from types import TracebackType
from typing import Any, Self

PATIENCE = 1.0  # seconds


class Progress:
    """Counts the share of some work that is done. Any thread may `advance` it."""

    def __init__(self, description: str) -> None:
        self.description, self.done = description, 0.0
        self._lock, self._over = threading.Lock(), threading.Event()
        watched = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self._painter = threading.Thread(target=self._paint, daemon=True) if watched else None

    def advance(self, share: float) -> None:
        with self._lock:
            self.done += share

    def __enter__(self) -> Self:
        if self._painter:
            self._painter.start()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None
    ) -> None:
        self._over.set()
        if self._painter:
            self._painter.join()

    def _paint(self) -> None:
        if self._over.wait(PATIENCE):
            return
        from rich import progress
        from rich.console import Console

        columns: list[Any] = [
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(),
        ]
        # A notebook shows redrawn text without the widgets that Rich would otherwise want.
        console = Console(stderr=True, force_jupyter=False, force_terminal=True)
        with progress.Progress(
            *columns, console=console, transient=True, redirect_stdout=False, redirect_stderr=False
        ) as bar:
            task = bar.add_task(self.description, total=1.0)
            while not self._over.wait(0.1):
                bar.update(task, completed=self.done)
