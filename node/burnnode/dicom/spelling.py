"""Comparing names and ids as people type them."""

import re
import unicodedata
from collections.abc import Iterator

# Unicode does not take these apart into a letter and an accent.
_PLAIN = str.maketrans(
    {"ø": "o", "đ": "d", "ð": "d", "ł": "l", "ħ": "h", "æ": "ae", "œ": "oe", "þ": "th"}
    | {"\N{LATIN SMALL LETTER DOTLESS I}": "i", "\N{RIGHT SINGLE QUOTATION MARK}": "'"}
)


def folded(text: str) -> str:
    """Without case or accents. The tables hold this form, so a change here needs a migration."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text).casefold()
    return "".join(it for it in letters if not unicodedata.combining(it)).translate(_PLAIN)


def is_latin(text: str) -> bool:
    return all(it.isascii() for it in folded(text) if it.isalpha())


def typed_words(text: str) -> list[str]:
    return re.findall(r"[^\s,^]+", text)


def typos(typed: str) -> Iterator[tuple[str, ...]]:
    """What was meant, if one character is wrong, missing, extra or swapped with the next.

    Each is literal pieces, with any one character between them.
    """
    for place in range(len(typed) + 1):
        before, rest = typed[:place], typed[place:]
        yield before, rest
        if rest:
            yield before, rest[1:]
            yield (before + rest[1:],)
        if rest[1:]:
            yield (before + rest[1] + rest[0] + rest[2:],)


def is_typo(typed: str, other: str) -> bool:
    """Whether the two differ, but only by one typo, by case or by leading zeros."""
    if typed == other or not other:
        return False
    typed, other = typed.lower(), other.lower()
    patterns = "|".join(".".join(map(re.escape, pieces)) for pieces in typos(typed))
    return typed.lstrip("0") == other.lstrip("0") or bool(re.fullmatch(patterns, other))
