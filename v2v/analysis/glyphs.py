"""A PDF shows only the glyphs that it embeds, and Matplotlib's own font lacks many scripts."""

import functools

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

_OWN = "DejaVu Sans"


@functools.cache
def _families() -> dict[str, str]:
    """Only TrueType outlines can be embedded as TrueType."""
    fonts = sorted(font_manager.fontManager.ttflist, key=lambda one: (one.name != _OWN, one.name))
    return {
        one.name: one.fname
        for one in fonts
        if one.fname.lower().endswith((".ttf", ".ttc"))
        and (one.style, one.weight) == ("normal", 400)
        and not one.name.startswith(("Last Resort", "cm"))
        and "CJK" not in one.name
        and "Color" not in one.name
    }


@functools.cache
def _family(character: str) -> str | None:
    if character.isascii():
        return _OWN
    for name, path in _families().items():
        if font_manager.get_font(path).get_char_index(ord(character)):
            return name
    return None


def _legible(text: str) -> str:
    return "".join(c if _family(c) else ascii(c)[1:-1] for c in text)


def cover(figure: Figure) -> None:
    """Borrows the host's fonts. What none of them has is spelt as an escape, and not a box."""
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        labels = [one.get_text() for one in axis.get_ticklabels()]
        if (spelt := list(map(_legible, labels))) != labels:
            axis.set_ticklabels(spelt)
    for text in figure.findobj(Text):
        if not (words := text.get_text()).isascii():
            text.set_fontfamily(list(dict.fromkeys([_OWN, *filter(None, map(_family, words))])))
            text.set_text(_legible(words))
