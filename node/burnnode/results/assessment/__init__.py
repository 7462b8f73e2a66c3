"""The documents of a signed assessment: a structured report, and a summary on one page."""
