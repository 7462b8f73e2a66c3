"""What stands in for one patient's name, dates and UIDs. The node's secret keeps it the same each time."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from pydicom.uid import UID, generate_uid

from burnnode.dicom.days import parse_day, plausible_time
from burnnode.records.pseudonyms import Pseudonym

DAYS_BACK = range(365, 3651)


@dataclass(frozen=True)
class Pseudonymizer:
    keyed: Callable[..., str]
    pseudonym: Pseudonym

    def key(self, *words: object) -> str:
        return self.keyed("dicom", self.pseudonym.person, *words)

    def uid(self, *words: object) -> UID:
        return generate_uid(entropy_srcs=[self.key(*words)])

    def shifted(self, digits: str) -> str:
        """From YYYYMMDDHHMMSS, or its start, to the shifted day and the full hour.

        Empty for the date of a clock that was never set: whoever guessed that date would know the shift.
        """
        day = parse_day(digits)
        if not (day and plausible_time(day.isoformat())):
            return ""
        days = DAYS_BACK[int(self.keyed("days back", self.pseudonym.group), 16) % len(DAYS_BACK)]
        hour = digits[8:10]
        return f"{day - timedelta(days):%Y%m%d}" + (f"{hour}0000" if len(hour) == 2 and hour < "24" else "")
