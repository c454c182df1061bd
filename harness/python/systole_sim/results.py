"""What a run or a sweep wrote, as Python's data, as text and as a notebook's output."""

from __future__ import annotations

import html
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from . import program
from .errors import InputError, error_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import NDArray
    from pandas import DataFrame

Location: TypeAlias = str | os.PathLike[str]
Summary: TypeAlias = dict[str, Any]
# The fields of sweep.csv that could pass for numbers.
TEXT_COLUMNS = dict.fromkeys(("version", "verilator", "rtl_hash", "output_hash"), str)
# Of the states, as in the report. A test compares the two.
COLORS = ["#0b5fa5", "#e8890c", "#f7e06b", "#7d4318", "#1c2430", "#bd7aa4", "#7cc3fb", "#dedede"]


def folder_of(name: str, value: object) -> Path:
    """Absolute and without `..`, which would lead through folders that need not exist."""
    if not isinstance(value, str | os.PathLike) or value == "" or "\0" in str(value):
        raise InputError(f"{name} must name a folder, and is {value!r}")
    return Path(os.path.realpath(os.path.expanduser(value)))


def as_html(text: str) -> str:
    """A table keeps its columns, and sentences wrap."""
    parts = []
    for block in filter(None, text.split("\n\n")):
        wrapping = "pre" if "  " in block else "pre-wrap"
        style = f"white-space: {wrapping}; overflow-x: auto; margin: 0.6em 0"
        parts.append(f'<pre style="{style}">{html.escape(block)}</pre>')
    return "".join(parts)


@dataclass(repr=False, eq=False)
class Result:
    """The files in `folder`, and the words that the program prints about them."""

    folder: Path
    summary: Any
    description: str

    @property
    def summaries(self) -> list[Summary]:
        return self.summary if isinstance(self.summary, list) else [self.summary]

    @property
    def failed(self) -> list[Summary]:
        """The summaries of the runs that failed."""
        return [summary for summary in self.summaries if summary["status"] == "fail"]

    @property
    def headline(self) -> str:
        return ""

    def report(self, compare: Result | Location | None = None) -> Path:
        """Writes report.html, as `systole report` does, and returns its path.

        `compare` is another result, or the folder of one.
        """
        folder = compare.folder if isinstance(compare, Result) else compare
        other = [] if folder is None else [f"--compare={folder_of('compare', folder)}"]
        outcome = program.execute(["report", str(self.folder), *other])
        if outcome.exit_code != 0:
            raise error_of(outcome.exit_code, outcome.error)
        return self.folder / "report.html"

    def __repr__(self) -> str:
        return f"{self.headline}\n\n{self.description}".lstrip("\n")

    def _repr_html_(self) -> str:
        headline = f'<p style="white-space: pre-wrap"><b>{html.escape(self.headline)}</b></p>'
        return f"<div>{headline if self.headline else ''}{as_html(self.description)}</div>"


@dataclass(repr=False, eq=False)
class Run(Result):
    """`summary` is the dictionary of summary.json."""

    summary: Summary
    _output: NDArray[Any] | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        """Reads the output now, since a later run may replace the file."""
        for name in {"c.npy", "output.npy"}.intersection(self.summary.get("files", [])):
            import numpy as np

            self._output = np.load(self.folder / name)

    @cached_property
    def ops(self) -> DataFrame:
        """A row for each op."""
        import pandas as pd

        return pd.json_normalize(self.summary["ops"])

    @property
    def output(self) -> NDArray[Any]:
        """What the RTL computed, for `gemm` and `onnx`."""
        if self._output is None:
            raise InputError("there is no output: only `gemm` and `onnx` give one, through the RTL")
        return self._output

    def plot(self, **style: object) -> Axes:
        """Each op's cycles by state. `style` goes to `DataFrame.plot`."""
        import pandas as pd

        ops = self.summary["ops"]
        names = [as_label(op["name"]) for op in ops]
        states = pd.DataFrame([op["cycles_by_state"] for op in ops], names)
        size = (8, 2.5 + len(ops) / 5)
        usual = {"stacked": True, "color": COLORS, "title": title_of(self), "figsize": size}
        axes: Axes = states.iloc[::-1].plot.barh(**usual | style)
        axes.set_xlabel("cycles")
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
        axes.figure.set_layout_engine("tight")
        return axes


@dataclass(repr=False, eq=False)
class Sweep(Result):
    """`table` is sweep.csv, with a row for each point, and `summary` has their dictionaries."""

    summary: list[Summary]
    table: DataFrame = field(init=False)

    def __post_init__(self) -> None:
        import pandas as pd

        if not self.summary:  # a shard may have no points
            self.table = pd.DataFrame()
            return
        table = pd.read_csv(
            self.folder / "sweep.csv", dtype=TEXT_COLUMNS, keep_default_na=False, na_values=[""]
        )
        if "array" not in table and "rows" in table:  # so that a list of one array has its column
            sides = table[["rows", "cols"]].astype("Int64").astype("string")
            # `assign` would warn that so many columns are slow.
            table = pd.concat(
                [table, (sides["rows"] + "x" + sides["cols"]).rename("array")], axis=1
            )
        self.table = table

    def plot(self, y: str = "utilization", x: str | None = None, **style: object) -> Axes:
        """Column `y` against `x`, with a line for each combination of the other swept options.

        By default `x` is the swept option with the most values. `style` goes to `DataFrame.plot`.
        """
        import matplotlib.pyplot as plt

        swept = list(self.summary[0]["point"]) if self.summary else []
        longest = max(swept, key=lambda name: self.table[name].nunique(), default=None)
        if (x := x or longest) is None:
            raise InputError("this sweep has no list to plot against")
        for name in (x, y):
            if not isinstance(name, str) or name not in self.table:
                raise InputError(f"the table has no column {name!r}: see table.columns")
        if y not in self.table.select_dtypes("number"):
            raise InputError(f"the column {y!r} holds no numbers")
        if style.get("kind", "line") != "line":  # each series would hide the one before
            raise InputError("a sweep plots lines. For other kinds, call table.plot")
        # Against a figure, such as the latency, a line runs along the option with the most values.
        along = x if x in swept else longest
        others = [name for name in swept if name != along]
        numeric = along in self.table.select_dtypes("number")
        table = self.table.sort_values(along, kind="stable") if numeric else self.table
        axes: Any = style.pop("ax", None) or plt.subplots()[1]
        lines = table.groupby(others, sort=False) if others else [((), table)]
        for number, (values, line) in enumerate(lines):
            label = ", ".join(f"{name} {value}" for name, value in zip(others, values, strict=True))
            usual = {"marker": "osD^vPX*"[number % 8], "title": title_of(self), "grid": True}
            line.plot(x=x, y=y, ax=axes, **usual | {"label": as_label(label or y)} | style)
        axes.set_ylabel(y)
        return cast("Axes", axes)


@dataclass(repr=False, eq=False)
class Answer(Run):
    """`text` is what the model wrote, after its prompt if it continues one, or else its label."""

    text: str = ""

    @property
    def headline(self) -> str:
        return self.text


@dataclass(repr=False, eq=False)
class Classification(Run):
    """`classes` has the likeliest first, each with its probability. A prediction has none."""

    classes: list[tuple[str, float]] = field(default_factory=list)

    @property
    def headline(self) -> str:
        return describe_classes(self.classes)


def describe_classes(classes: list[tuple[str, float]]) -> str:
    return "\n".join(f"{probability:7.1%}  {name}" for name, probability in classes)


def as_label(text: str) -> str:
    """Matplotlib would read what stands between dollar signs as a formula."""
    return text.replace("$", r"\$")


def title_of(result: Result) -> str:
    """Says what ran, and whether the figures are predicted or those of a scaled-down chip."""
    passed = [summary for summary in result.summaries if summary["status"] != "fail"]
    first = (passed or result.summaries)[0]
    workload, swept = first.get("workload") or {}, first.get("point", {})
    words = [workload.get(key) for key in ("name", "model", "phase") if key not in swept]
    title = " ".join(Path(word).name for word in words if word)
    if any(summary["status"] == "predicted" for summary in passed):
        title += ", predicted"
    if any(summary.get("real_chip") for summary in passed):
        title += ", on a fraction of the real chip"
    return as_label(title)
