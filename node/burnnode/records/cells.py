"""Text for a CSV cell, which a spreadsheet must not run."""

import re

# Where a spreadsheet is set to split at semicolons or tabs, a cell starts after one of those too.
_FORMULA_START = re.compile(r'(^|[;\t\r\n])([ "]*[=+@-])')


def as_text(cell: str) -> str:
    return _FORMULA_START.sub(r"\1'\2", cell)
