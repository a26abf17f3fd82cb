"""A Matplotlib figure that saves as journals want it, and shows itself in a notebook."""

import functools
import io
import threading
import warnings
from typing import Any, Self

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.text import Text

# Matplotlib's own font covers Latin, Greek, Cyrillic, Hebrew and Arabic. The others are used if installed.
_FONTS = (
    "DejaVu Sans",
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "WenQuanYi Zen Hei",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Arial Unicode MS",
    "Noto Sans Devanagari",
    "Noto Sans Thai",
    "Nirmala UI",
)
# Journals refuse Type 3 fonts. A fixed salt makes an SVG file the same every time.
_SAVING: dict[Any, Any] = {"pdf.fonttype": 42, "ps.fonttype": 42, "svg.hashsalt": "hannan"}
_DOTS_PER_INCH = 200
# Matplotlib takes these settings only from its global table, so they are swapped in for one save at a time.
_saving = threading.RLock()


class PaperFigure(Figure):
    def finished(self) -> Self:
        """Keep labels away from TeX, whatever the caller's settings, and give them fonts for any script."""
        for text in self.findobj(Text):
            text.set_usetex(False)
            if not text.get_text().isascii():
                text.set_fontfamily(_installed_fonts())
        return self

    def savefig(self, *arguments: Any, **options: Any) -> None:
        options.setdefault("dpi", _DOTS_PER_INCH)
        if options.get("format") == "png":
            options.setdefault("pil_kwargs", {"compress_level": 3})  # Twice as fast, and a tenth larger.
        with _saving, matplotlib.rc_context(_SAVING):
            super().savefig(*arguments, **options)

    def svg(self) -> bytes:
        """The figure for a browser, which sets the text in its own fonts."""
        stream = io.BytesIO()
        with _saving, matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from")
            self.savefig(stream, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
        return stream.getvalue()

    def _repr_png_(self) -> bytes:
        stream = io.BytesIO()
        self.savefig(stream, format="png", dpi=110)
        return stream.getvalue()


@functools.cache
def _installed_fonts() -> list[str]:
    installed = set(fontManager.get_font_names())
    return [name for name in _FONTS if name in installed]
