"""Whether a C-FIND answer fits its query (PS3.4 C.2.2.2). A PACS that ignores a key answers with everyone."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase

STUDY_UID, MODALITIES = "StudyInstanceUID", "ModalitiesInStudy"

Verdicts = dict[str, bool | None]


def check(answer: Mapping[str, str], keys: Mapping[str, str]) -> Verdicts:
    """For each key, whether the answer fits, or None if it does not say."""
    verdicts = {keyword: _fits(keyword, wanted.strip(), answer[keyword]) for keyword, wanted in keys.items()}
    if not re.fullmatch(r"[^*?\\]+", answer[STUDY_UID]):  # retrieving by it could fetch other studies
        verdicts[STUDY_UID] = None
    return verdicts


def unknown(verdicts: Verdicts) -> list[str]:
    return [keyword for keyword, verdict in verdicts.items() if verdict is None]


def _fits(keyword: str, wanted: str, value: str) -> bool | None:
    if not value:
        return True if wanted == "*" else None
    if keyword == "StudyDate":
        first, _, last = wanted.partition("-")
        day = value.replace(".", "")  # as written before DICOM 3.0
        return first <= day <= (last or day) if re.fullmatch(r"[0-9]{8}", day) else None
    if keyword in (MODALITIES, "StudyDescription"):
        patterns = wanted.casefold().replace("[", "[[]").split("\\")
        return any(fnmatchcase(it, pattern) for it in value.casefold().split("\\") for pattern in patterns)
    return value == wanted
