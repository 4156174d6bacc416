"""The preview and the report of a batch, which show its first drawings."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cloud2curve.batch.outputs import Outputs
from cloud2curve.batch.summary import Summary

if TYPE_CHECKING:
    from cloud2curve.formats.views import View

PREVIEW_DRAWINGS = 12
REPORT_DRAWINGS = 1000
_MOST_BYTES = 48 << 20  # of pictures and points, so that a browser still opens the page
_POINT_BYTES = 16


class Gallery:
    def __init__(self, preview: str | None, report: str | None) -> None:
        self._preview, self._report = preview, report
        self.paths = [path for path in (preview, report) if path is not None]
        self.capacity = REPORT_DRAWINGS if report else PREVIEW_DRAWINGS if preview else 0
        self._views: list[tuple[str, View]] = []
        self._bytes = 0

    def add(self, name: str, view: View) -> None:
        if len(self._views) < self.capacity and self._bytes < _MOST_BYTES:
            self._views.append((name, view))
            self._bytes += len(view.jpeg) + _POINT_BYTES * view.drawing.point_count

    def write(self, outputs: Outputs, summary: Summary) -> None:
        if self._report is not None:
            from cloud2curve.formats.report import to_report

            outputs.write_file(self._report, to_report(self._views, summary.counts(), summary.failures))
        if self._preview is not None and self._views:
            from cloud2curve.formats.views import to_preview

            outputs.write_file(self._preview, to_preview([view for _, view in self._views[:PREVIEW_DRAWINGS]]))
