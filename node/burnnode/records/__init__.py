"""What stands now, and every change to it. A change is one function and one transaction, and is audited."""


class ChangeRefused(Exception):
    """Nothing was changed. The message says why, and what to do."""


class BadValue(ChangeRefused):
    """What was typed or drawn is at fault, and not the state of the record."""
