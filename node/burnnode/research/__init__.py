"""Training and scoring analyzers on labelled images.

`manifest` reads them as examples, and `splits` divides those by patient. From there each command has its
own module: `training`, `evaluation` and `study`. `export` writes a manifest from the node's reviews.
"""
