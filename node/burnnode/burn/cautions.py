"""What must be said with a burn result, in the same words everywhere."""

CAUSE_NOT_STATED = "Nobody has said that this wound is a burn, and a photo alone does not show its cause."
WOUND_BY_PIXELS = "Outlined as a wound, because it looks unlike a burn. A burn is not excluded."
WOUND_BY_STUDY = "Outlined as a wound, because the study names another cause and no burn."
NO_BURN_OUTLINED = "No burn outlined. This does not exclude a burn."
NOTHING_OUTLINED = "Nothing outlined. This does not exclude a burn."
NO_BURN_IN_REVIEW = "No burn: the reviewer outlined none."
NO_AIRWAY_FINDING = "No finding. This does not exclude an injury."
