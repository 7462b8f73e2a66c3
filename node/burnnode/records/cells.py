"""Text for a CSV cell, which a spreadsheet must not run."""

import re

# Where a spreadsheet is set to split at semicolons or tabs, a cell starts after one of those too.
_FORMULA_START = re.compile(r'(^|[;\t\r\n])([ "]*[=+@-])')
_NUMBER = re.compile(r"-\d+([.,]\d+)?")


def as_text(cell: str) -> str:
    return cell if _NUMBER.fullmatch(cell) else _FORMULA_START.sub(r"\1'\2", cell)
