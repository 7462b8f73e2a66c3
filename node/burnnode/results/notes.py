"""Saying once what several results in a report say."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?]) (?=[A-Z])")


class Place(NamedTuple):
    """What a note is about: an image or an examination as a reader calls it, or a `part` of that."""

    name: str
    part: str = ""


class Notes:
    """A sentence that is said more than once leaves its places, for one list that names them.

    Sentences and not whole notes, because a caution often follows a figure that differs from photo to photo.
    """

    def __init__(self, said: Iterable[tuple[Place, Sequence[str]]]) -> None:
        self._said = list(said)
        self._places: defaultdict[str, list[Place]] = defaultdict(list)
        for place, notes in self._said:
            for sentence in (it for note in notes for it in _sentences(note)):
                self._places[sentence].append(place)

    def own(self, notes: Sequence[str]) -> list[str]:
        """What is left of them."""
        kept = (" ".join(it for it in _sentences(note) if len(self._places[it]) < 2) for note in notes)
        return list(filter(None, kept))

    def shared(self) -> Iterator[str]:
        """Each led by what it is about, unless that is everything."""
        repeated = (sentence for sentence, places in self._places.items() if len(places) > 1)
        for about, sentences in groupby(repeated, lambda it: self._about(self._places[it])):
            yield about + " ".join(sentences)

    def _about(self, places: Sequence[Place]) -> str:
        whole = {it.name for it in places if not it.part}
        if whole == {place.name for place, _ in self._said}:
            return ""
        names = (it.name if it.name in whole else f"{it.name} {it.part}" for it in places)
        return f"{'; '.join(dict.fromkeys(names))}: "


def _sentences(note: str) -> list[str]:
    return _BETWEEN_SENTENCES.split(note) if note.strip() else []
