"""Format 1's outcomes and file names, which held as text what is now in fields and columns."""

import re
from collections.abc import Collection, Sequence
from typing import Any

Json = dict[str, Any]

BURN, DEPTH, GRADE = "Burn", "Burn depth", "Inhalation injury grade"
_SHIPPED = ("dense", "bam", "tensor")
_COMMENT = "Reviewer's comment: "
_NODES_NOTES = (
    *("No burn outlined.", "Scale: ", "No scale: ", "Body surface: ", "No share of body surface: "),
    *("Signed off by ", _COMMENT),
)
_ROLES = {
    "photo": "forwarded-photo",
    "source.dcm": "reissued-photo",
    "regions.png": "regions",
    "outline.dcm": "outline",
    "report.dcm": "report",
}


def of_analysis(old: Json, facts: Json, burn_analyzers: Collection[str]) -> Json:
    name = old["algorithm"]["name"]
    outlined = [label for frame in old["frames"] for label in frame["outlined"]]
    is_burn = BURN in outlined or name in (*_SHIPPED, *burn_analyzers)
    outcome = _with_analyzers_own(old, outlined) | {"subject": BURN if is_burn else name, "facts": facts}
    outcome["frames"] = [_with_analyzers_own(frame, frame["outlined"]) for frame in old["frames"]]
    if name == "inhalation" and not old["findings"]:
        outcome["declaration"] = {"findings": {GRADE: list("0123456")}}
    del outcome["outputs"]
    return outcome


def of_review(old: Json, edits: Json, base: Json, signed_at: float, comments: Sequence[Json]) -> Json:
    """`base` is the analysis's new outcome. A review relied on that, and is now whole by itself."""
    [frame] = old["frames"]
    before = next(it for it in base["frames"] if it["number"] == frame["number"])
    is_burn_free = BURN not in frame["outlined"] and (
        BURN in before["outlined"] or (base["subject"] == BURN and frame["status"] == "no-finding")
    )
    frame = _with_analyzers_own(frame, frame["outlined"])
    frame["notes"] = [note for note in frame["notes"] if not note.startswith(_COMMENT)]
    frame["notes"] += [f"Comment by {it['author']}: {it['text']}" for it in comments]
    if is_burn_free:
        frame["findings"] = [finding for finding in frame["findings"] if finding["name"] != DEPTH]
        unit = "cm2" if edits["line"] or before["scale_source"] else "px"
        frame["measurements"] = [*frame["measurements"], {"name": f"{BURN} area", "value": 0, "unit": unit}]
        frame["status"] = "ok" if frame["outlined"] or frame["findings"] else "no-finding"
    moves = {step["region"]: step["tissue"] for step in edits["steps"] if step["tool"] == "cluster"}
    tissues = [moves.get(region, tissue) for region, tissue in enumerate(before["region_tissues"])]
    conclusion = {key: it for key, it in frame.items() if key not in ("number", "outlined", "region_tissues")}
    return (
        base
        | conclusion
        | {
            "subject": BURN if is_burn_free or BURN in frame["outlined"] else base["algorithm"]["name"],
            "burn_stated": True,
            "review": old["review"] | {"signed_at": signed_at, "comments": list(comments)},
            "frames": [frame | {"region_tissues": tissues}],
        }
    )


def file_columns(name: str) -> Json:
    numbered = re.fullmatch(r"frame-(\d+)-(.+)", name)
    frame, rest = (int(numbered[1]), numbered[2]) if numbered else (None, name)
    role = _ROLES.get(rest) or ("seg" if rest.startswith("seg") else None)
    label = "" if role else re.sub(r"^picture-\d+|\.(png|dcm)$|-", " ", rest).strip().capitalize()
    return {
        "role": role or ("preview" if rest.endswith(".png") else "capture"),
        "frame": frame,
        "label": label,
    }


def _with_analyzers_own(conclusion: Json, outlined: Sequence[str]) -> Json:
    added = {f"{label.encode()[:59].decode(errors='ignore')} area" for label in outlined}
    added |= {f"{BURN} length", f"{BURN} width", "Share of body surface in this view"}
    return conclusion | {
        "analyzer_measurements": [it for it in conclusion["measurements"] if it["name"] not in added],
        "analyzer_notes": [note for note in conclusion["notes"] if not note.startswith(_NODES_NOTES)],
    }
