"""The many ways in which people write one label, split or number."""

import re
import unicodedata

SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validate", "validation", "dev"], "val"),
    **dict.fromkeys(["test", "testing", "holdout"], "test"),
}


def label_key(label: str) -> str:
    """Equal for spellings of one label, such as `Full thickness` and `full-thickness`."""
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)", "-", caseless(label).removesuffix("."))


def split_named(spelling: str) -> str | None:
    """`train`, `val` or `test`, or None if it is none of them."""
    return SPLITS.get(re.sub(r"[\W_]|set$", "", caseless(spelling)))


def without_decimals(cell: str) -> str:
    """A column of whole numbers with a gap in it is often saved as 1.0, 2.0."""
    return re.sub(r"^(\d+)[.,]00?$", r"\1", " ".join(cell.split()))


def caseless(text: str) -> str:
    """Without case, and with one encoding of each letter: macOS and Windows save accents differently."""
    return unicodedata.normalize("NFKC", text).casefold()
