"""Results, as dicts, tables and pictures."""

import base64
import copy
import html
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas

Row = dict[str, Any]

# A longer table shows only its beginning.
_ROWS_SHOWN = 40


class Picture:
    """An SVG image, which a notebook shows."""

    def __init__(self, svg: str) -> None:
        self.svg = svg

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.svg, encoding="utf-8")

    def _repr_svg_(self) -> str:
        return self.svg


class Result:
    """What a command found. `result[key]` reads a field of its JSON."""

    def __init__(
        self,
        data: dict[str, Any],
        rows: list[Row],
        *,
        sentences: Sequence[str] = (),
        draw: Callable[[], str] | None = None,
    ) -> None:
        self._data, self._rows, self._sentences, self._draw = data, rows, sentences, draw
        self._picture: Picture | None = None

    def __getitem__(self, key: str) -> Any:
        return self._data[key]

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        return copy.deepcopy(self._data)

    def to_pandas(self) -> "pandas.DataFrame":
        """The main table. It needs the extra `pandas`."""
        import pandas

        return pandas.DataFrame(self._rows)

    def gantt(self) -> Picture:
        """The chart of a plan, or of each policy's first run."""
        if self._draw is None:
            raise TypeError("only the results of `run` and `plan` have a Gantt chart")
        self._picture = self._picture or Picture(self._draw())
        return self._picture

    def _cells(self) -> list[list[str]]:
        """The headings, then the rows that are shown. An interval joins its mean."""
        keys = dict.fromkeys(key for row in self._rows[:_ROWS_SHOWN] for key in row)
        columns = [key for key in keys if not key.endswith("_ci95")]
        shown = [[_cell(row, key) for key in columns] for row in self._rows[:_ROWS_SHOWN]]
        return [columns, *shown]

    def _remainder(self) -> list[str]:
        hidden = len(self._rows) - _ROWS_SHOWN
        return [f"… and {hidden} more rows"] if hidden > 0 else []

    def __repr__(self) -> str:
        cells = self._cells()
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ("  ".join(map(str.rjust, row, widths)) for row in cells)
        return "\n".join([*self._sentences, *lines, *self._remainder()])

    def _repr_html_(self) -> str:
        def wrap(tag: str, texts: Sequence[str]) -> str:
            return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)

        headings, *rows = self._cells()
        body = "".join(f"<tr>{wrap('td', row)}</tr>" for row in rows)
        table = f"<table><thead><tr>{wrap('th', headings)}</tr></thead>{body}</table>"
        text = wrap("p", self._sentences) + table + wrap("p", self._remainder())
        if self._draw is None:
            return text
        # As an image, its styles and ids stay out of the notebook's page.
        image = base64.b64encode(self.gantt().svg.encode()).decode()
        return f'{text}<img alt="Gantt chart" src="data:image/svg+xml;base64,{image}">'


def _cell(row: Row, key: str) -> str:
    value, interval = row.get(key), row.get(f"{key}_ci95")
    if isinstance(value, float):
        return f"{value:.6g}" + (f" ± {float(f'{interval:.2g}'):g}" if interval else "")
    return "-" if value is None else str(value)


def policy_rows(report: dict[str, Any]) -> list[Row]:
    """A row for each policy of a report, with each metric's mean and interval."""
    rows = []
    for result in report["results"]:
        row = {"label": result["label"]}
        for name, estimate in result["metrics"].items():
            row |= {name: estimate["mean"], f"{name}_ci95": estimate["ci95"]}
        rows.append(row)
    return rows
