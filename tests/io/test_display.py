import io
import itertools
import re
import sys

import pytest

from cloud2curve.cli import display


@pytest.fixture
def shown(monkeypatch):
    """What ten seconds of a job print."""

    def run(terminal):
        stream = io.StringIO()
        stream.isatty = lambda: terminal
        clock = type("Clock", (), {"monotonic": itertools.count().__next__})
        monkeypatch.setattr(display, "time", clock)
        monkeypatch.setattr(sys, "stderr", stream)
        with display.progress("Working", 10) as update:
            for done in range(1, 11):
                update(done)
        return stream.getvalue()

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    return run


def test_progress_is_a_few_plain_lines_in_a_log(shown):
    assert shown(terminal=False) == "Working: 50% 5 of 10\nWorking: 100% 10 of 10\n"


def test_progress_is_a_bar_on_a_terminal_and_obeys_no_color(shown, monkeypatch):
    colour = re.compile(r"\x1b\[[39]\d")
    assert colour.search(shown(terminal=True))
    monkeypatch.setenv("NO_COLOR", "1")
    bar = shown(terminal=True)
    assert "━" in bar and not colour.search(bar)
