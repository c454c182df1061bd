"""A progress bar on standard error, for work that lasts."""

import sys
import time
from typing import Any

FIRST_SHOWN = 1.0  # seconds
LIVE_SECONDS = 0.1  # between two drawings, on a terminal or in a notebook
LOGGED_SECONDS = 10.0  # between two lines of a log
WITH_SHARE = "{percentage:3.0f}%|{bar:24}| {desc} [{elapsed}<{remaining}]"
WITHOUT_SHARE = "{desc} [{elapsed}]"


class Progress:
    """The bar is text in a notebook too, since a widget needs more packages and is not saved."""

    def __init__(self, shown: bool) -> None:
        self.shown = shown
        self.live = shown and (
            sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel")
        )
        self.started = time.monotonic()
        self.due = self.started + (FIRST_SHOWN if self.live else LOGGED_SECONDS)
        self.unit, self.words = "", "working"
        self.share: float | None = None
        self.bar: Any = None

    def advance(self, unit: str, count: int, share: float | None) -> None:
        if self.unit != "points" or unit == "points":  # a sweep's points each report their own
            self.unit, self.words, self.share = unit, f"{unit} done: {count:,}", share

    def draw(self) -> None:
        now = time.monotonic()
        if not self.shown or now < self.due:
            return
        from tqdm import tqdm

        form, share = WITHOUT_SHARE if self.share is None else WITH_SHARE, self.share or 0.0
        if not self.live:
            self.due = now + LOGGED_SECONDS
            self.say(
                tqdm.format_meter(share, 1.0, now - self.started, None, self.words, bar_format=form)
            )
            return
        if self.bar is None:
            self.bar = tqdm(
                desc=self.words,
                total=1.0,
                initial=share,
                bar_format=form,
                mininterval=LIVE_SECONDS,
                miniters=0,
                smoothing=0,
                leave=False,
            )
        self.bar.desc, self.bar.bar_format, self.bar.n = self.words, form, share
        self.bar.update(0)

    def say(self, line: str) -> None:
        if self.bar is not None:
            self.bar.clear()
        print(line, file=sys.stderr, flush=True)

    def close(self) -> None:
        self.shown = False
        if self.bar is not None:
            self.bar.close()
            self.bar = None
