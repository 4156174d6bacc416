"""The search's defaults, which the command line shows without importing numpy."""

DEFAULT_MODEL = "search"
DEFAULT_BACKBONE = "google/siglip-base-patch16-224"
DEFAULT_TOP = 10


class Listener:
    """Hears what a long job is doing. This one ignores it all."""

    def say(self, message: str) -> None:
        """News for the user, such as the size of a download."""

    def passed_over(self, message: str) -> None:
        """A file or folder that can't be read, and why."""

    def advance(self, label: str, done: float, total: float, note: str = "") -> None:
        """Progress through the stage that `label` names, which ends when `done` reaches `total`."""


SILENT = Listener()
