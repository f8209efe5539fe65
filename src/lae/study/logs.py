"""A job's log."""

import sys
import traceback
from types import TracebackType


def log_to(path: str) -> None:
    """Send warnings and tracebacks to the log. The error's own line also goes to the terminal."""
    terminal, sys.stderr = sys.stderr, open(path, "w", encoding="utf-8", buffering=1)  # noqa: SIM115

    def report(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        traceback.print_exception(kind, error, trace)
        print(f"lae: {error}", file=terminal)

    sys.excepthook = report
