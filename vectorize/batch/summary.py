"""What a batch has done, in bounded memory."""

from collections.abc import Callable
from dataclasses import dataclass, field

_MOST_FAILURES = 1000


@dataclass
class Summary:
    drawings: int = 0  # written
    skipped: int = 0
    failed: int = 0
    strokes: int = 0
    points: int = 0
    failures: list[str] = field(default_factory=list)  # the first thousand messages
    on_failure: Callable[[str], None] | None = field(default=None, repr=False, compare=False)

    def fail(self, error: object) -> None:
        self.failed += 1
        if len(self.failures) < _MOST_FAILURES:
            self.failures.append(str(error))
        if self.on_failure is not None:
            self.on_failure(str(error))

    def counts(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in ("drawings", "strokes", "points", "skipped", "failed")}
