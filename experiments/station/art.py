"""Text, cards and keys, painted at the window's own resolution.

Qt, which comes with PsychoPy, does the painting: it shapes, orders and wraps every script, and
finds a font for each. It opens no window. All sizes are in heights of the station's window.
"""

import sys
from collections.abc import Callable, Iterable
from functools import cache
from importlib.resources import files
from pathlib import Path

from PIL import Image
from PyQt6.QtCore import QLoggingCategory, QPointF, QRectF, QSizeF, Qt
from PyQt6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QFont,
    QFontDatabase,
    QGuiApplication,
    QImage,
    QPainter,
    QPalette,
    QPen,
    QTextDocument,
    QTextLayout,
    QTextOption,
)

from ...model.errors import InputError

INK, PAPER, EDGE, ACCENT, PALE = "#1d2939", "#ffffff", "#b4c0cf", "#1f5fbf", "#e4ebf5"
RIGHT, WRONG, LIT = "#1a9850", "#d73027", "#ffd24a"
CENTRED = Qt.AlignmentFlag.AlignCenter


@cache
def start_qt() -> QGuiApplication:
    """On Windows this sets the display scaling that the process sees, so it precedes a window."""
    QLoggingCategory.setFilterRules("qt.text.font.*=false")  # Its remarks on the fonts it tries.
    # On Windows only the native platform knows the installed fonts.
    app = QGuiApplication(
        ["cuelab", *([] if sys.platform == "win32" else ["-platform", "offscreen"])]
    )
    QFontDatabase.addApplicationFont(str(files("psychopy") / "assets/fonts/NotoSans-Regular.ttf"))
    return app


def check_fonts(family: str, texts: Iterable[str]) -> None:
    """Refuse wording that would show as empty boxes."""
    start_qt()
    if not QFontDatabase.styles(family):
        raise InputError(f"The font {family!r} is not installed. Change font in [station].")

    def is_missing(character: str) -> bool:
        layout = QTextLayout(character, QFont(family))
        layout.beginLayout()
        layout.createLine()
        layout.endLayout()
        return any(0 in run.glyphIndexes() for run in layout.glyphRuns())

    if missing := [c for c in sorted(set("".join(texts))) if c.isprintable() and is_missing(c)]:
        raise InputError(
            f"No installed font can show {' '.join(missing[:8])} (U+{ord(missing[0]):04X}). "
            "Install a font for that script, such as one of the Noto family."
        )


class Artist:
    """Paints images for a window that is `pixels` high."""

    def __init__(self, pixels: int, font: str) -> None:
        start_qt()
        self.pixels, self._family = pixels, font

    def size(self, width: float, height: float) -> tuple[int, int]:
        """A width and height in pixels."""
        return max(2, round(width * self.pixels)), max(2, round(height * self.pixels))

    def picture(self, path: Path, size: float) -> Image.Image:
        """A square picture, scaled here because the graphics card would leave jagged edges."""
        with Image.open(path) as image:
            return image.convert("RGBA").resize(self.size(size, size), Image.Resampling.LANCZOS)

    def pages(self, text: str, width: float, height: float) -> list[Image.Image]:
        """`text` on as many pages as it needs. A short text is larger, and centred."""
        document = self._document(text, 0.038, width, centred=len(text) <= 160)
        if document.size().height() > height * self.pixels:
            document = self._document(text, 0.03, width, centred=False)
        spare = max(0, height * self.pixels - document.size().height()) // 2
        document.setPageSize(QSizeF(width * self.pixels, round(height * self.pixels)))

        def page(number: int) -> Image.Image:
            top = number * round(height * self.pixels) - spare
            return self.paint(width, height, lambda p: self._write(p, document, 0, -top, INK))

        return [page(number) for number in range(document.pageCount())]

    def label(
        self, text: str, width: float, height: float, size: float, ink: str, fill: str | None = None
    ) -> Image.Image:
        """Centred text, made smaller if it must be; with a `fill`, a button."""
        margin = 0.012
        while True:
            document = self._document(text, size, width - 2 * margin, centred=True)
            spare = height * self.pixels - document.size().height()
            if spare >= 0 or size < 0.01:
                break
            size *= 0.93

        def draw(painter: QPainter) -> None:
            if fill:
                rounded(painter, QRectF(0, 0, width, height), 0.016, fill)
            self._write(painter, document, margin * self.pixels, spare // 2, ink)

        return self.paint(width, height, draw)

    def card(self, width: float, height: float) -> Image.Image:
        """A white ground for text or a picture."""

        def draw(painter: QPainter) -> None:
            rounded(painter, QRectF(0, 0, width, height), 0.024, EDGE)
            rounded(painter, QRectF(0.003, 0.003, width - 0.006, height - 0.006), 0.021, PAPER)

        return self.paint(width, height, draw)

    def key(self, size: float, lit: bool) -> Image.Image:
        """A blank key, as on a keyboard."""

        def draw(painter: QPainter) -> None:
            rounded(painter, QRectF(0, 0, size, size), size * 0.16, "#c79612" if lit else "#8b98ab")
            top = QRectF(size * 0.09, size * 0.06, size * 0.82, size * 0.78)
            rounded(painter, top, size * 0.11, LIT if lit else PAPER)

        return self.paint(size, size, draw)

    def verdict(self, size: float, right: bool) -> Image.Image:
        """A green frame with a tick, or a red one with a cross: colour is never the only sign."""
        tick = [[(-0.5, 0.05), (-0.15, 0.4), (0.5, -0.35)]]
        cross = [[(-0.38, -0.38), (0.38, 0.38)], [(-0.38, 0.38), (0.38, -0.38)]]
        colour, radius = QColor(RIGHT if right else WRONG), min(0.036, size / 5)

        def draw(painter: QPainter) -> None:
            painter.setPen(QPen(colour, 0.014))
            painter.drawRoundedRect(QRectF(0.007, 0.007, size - 0.014, size - 0.014), 0.017, 0.017)
            painter.translate(size - radius - 0.007, radius + 0.007)
            painter.setBrush(colour)
            painter.drawEllipse(QPointF(0, 0), radius - 0.002, radius - 0.002)
            painter.setPen(QPen(QColor(PAPER), radius / 4, cap=Qt.PenCapStyle.RoundCap))
            for line in tick if right else cross:
                painter.drawPolyline(*(QPointF(x * radius, y * radius) for x, y in line))

        return self.paint(size, size, draw)

    def paint(self, width: float, height: float, draw: Callable[[QPainter], None]) -> Image.Image:
        """An image of what `draw` paints, in heights of the window from the top left."""
        size = self.size(width, height)
        image = QImage(*size, QImage.Format.Format_RGBA8888_Premultiplied)
        image.fill(0)
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.scale(self.pixels, self.pixels)
            draw(painter)
        bits = image.constBits()
        assert bits is not None
        data = bits.asstring(image.sizeInBytes())
        return Image.frombytes("RGBa", size, data).convert("RGBA")

    def _document(self, text: str, size: float, width: float, centred: bool) -> QTextDocument:
        font = QFont(self._family)
        font.setPixelSize(round(size * self.pixels))
        font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
        option = QTextOption(CENTRED if centred else Qt.AlignmentFlag.AlignLeading)
        option.setTextDirection(Qt.LayoutDirection.LayoutDirectionAuto)  # By the paragraph.
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        document = QTextDocument()
        document.setDefaultFont(font)
        document.setDefaultTextOption(option)
        document.setDocumentMargin(2)
        document.setPlainText(text)
        document.setTextWidth(width * self.pixels)
        return document

    def _write(
        self, painter: QPainter, document: QTextDocument, x: float, y: float, ink: str
    ) -> None:
        context = QAbstractTextDocumentLayout.PaintContext()
        context.palette.setColor(QPalette.ColorRole.Text, QColor(ink))
        painter.resetTransform()
        painter.translate(x, y)
        if layout := document.documentLayout():
            layout.draw(painter, context)


def rounded(painter: QPainter, rectangle: QRectF, radius: float, colour: str) -> None:
    """Fill a rectangle with round corners."""
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(rectangle, radius, radius)
