"""Fonts for the letters that Matplotlib's own lacks, such as Chinese, Hindi and Thai ones."""

from collections.abc import Iterable
from contextlib import suppress

from matplotlib.font_manager import FontProperties, findfont, findSystemFonts, fontManager, get_font
from matplotlib.text import Text

_PLACEHOLDERS = ("Last Resort", "LastResort", ".LastResort")  # these draw a box for every letter
_REGULAR = 400


def lend_fonts(texts: Iterable[Text]) -> set[str]:
    """Let each text fall back on installed fonts, and give the letters that none of them has."""
    needs = {text: letters for text in texts if (letters := _lacking(text))}
    lacking = set[str]().union(*needs.values())
    offers = _offers(lacking) if lacking else {}
    fullest = sorted(offers, key=lambda family: -len(offers[family]))
    for text, letters in needs.items():
        for family in fullest:
            if letters & offers[family]:
                text.set(fontfamily=[*text.get_fontfamily(), family], fontweight="normal")
                letters -= offers[family]
    return lacking.difference(*offers.values())


def _lacking(text: Text) -> set[str]:
    letters = {letter for letter in text.get_text() if not letter.isascii()}
    for family in text.get_fontfamily() if letters else ():
        letters -= _held(findfont(FontProperties(family=[family])), letters)
    return letters


def _offers(letters: set[str]) -> dict[str, set[str]]:
    """Those of the letters that each family has."""
    # Matplotlib lists the fonts only once, and so misses any that were installed since.
    for path in sorted(set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}):
        with suppress(OSError, RuntimeError):  # it cannot use every kind of font
            fontManager.addfont(path)
    offers: dict[str, set[str]] = {}
    for font in sorted(fontManager.ttflist, key=lambda one: (one.weight != _REGULAR, one.name)):
        if font.style == "normal" and not font.name.startswith(_PLACEHOLDERS):
            with suppress(OSError, RuntimeError):  # it was removed since
                if held := _held(font.fname, letters):
                    offers.setdefault(font.name, held)
    return offers


def _held(path: str, letters: set[str]) -> set[str]:
    font = get_font(path)
    return {letter for letter in letters if font.get_char_index(ord(letter))}
