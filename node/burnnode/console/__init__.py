"""The web console: studies, uploads, review and the healing curve, behind a sign-in."""
