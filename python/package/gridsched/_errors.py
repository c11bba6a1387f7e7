"""What goes wrong."""

from typing import NamedTuple


class Place(NamedTuple):
    """A position in a file. Lines and columns count from 1."""

    file: str
    line: int
    column: int


class InputError(ValueError):
    """A fault in the input: its cause in `message`, a remedy in `help`, and its `place`."""

    def __init__(
        self,
        text: str,
        message: str | None = None,
        help: str | None = None,
        place: tuple[str, int, int] | None = None,
    ) -> None:
        super().__init__(text.removeprefix("error: "))
        self.message = message or text
        self.help = help
        self.place = Place(*place) if place else None


class InputWarning(UserWarning):
    """Something was left out or assumed, and that may change the answer."""


class WorkerDied(RuntimeError):
    """A map cannot go on, since workers died while they held the items at these `positions`."""

    def __init__(self, message: str, positions: list[int] | None = None) -> None:
        super().__init__(message)
        self.positions = positions or []
