"""Training and scoring analyzers on labelled images."""
