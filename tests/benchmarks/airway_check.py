"""Makes and scores the airway check's prototypes: `python -m tests.benchmarks.airway_check DIR`."""

import sys
from pathlib import Path

import numpy as np
import torch
from sklearn.cluster import KMeans

import burnnode as bn
from burnnode_plugins.inhalation import airway_check, encoders, field, nclahe, views
from burnnode_plugins.inhalation.options import DEFAULT_BACKBONES
from tests.benchmarks import airway_pictures

BACKBONE = DEFAULT_BACKBONES["ordinal"]
PROTOTYPES = 32  # of endoscopy, and of all else
REFERENCES = 30


@torch.no_grad()
def embedded(encoder, pictures):
    """Their names, and their descriptions."""
    names, embeddings = [], []
    for *name, pixels in pictures:
        enhanced = nclahe.enhance(field.without_lettering(field.crop(pixels)))
        names.append(", ".join(name))
        embeddings.append(encoder([views.resized(enhanced, encoder.side)])[0].cpu().numpy())
    return np.array(names), np.array(embeddings)


def prototypes_of(sources, embeddings):
    centre, spread = embeddings.mean(axis=0), embeddings.std(axis=0)
    directions = airway_check.unit_vectors(embeddings, centre, spread)
    arrays = {"airway.centre": centre, "airway.spread": spread}
    is_endoscopy = np.isin(sources, airway_pictures.ENDOSCOPY)
    for name, members in ("airway.endoscopy", is_endoscopy), ("airway.others", ~is_endoscopy):
        clusters = KMeans(PROTOTYPES, n_init=1, random_state=0).fit_predict(directions[members])
        means = [embeddings[members][clusters == it].mean(axis=0) for it in range(PROTOTYPES)]
        arrays[name] = np.array(means, np.float16)
    return arrays


def set_aside(prototypes, embeddings, references=()):
    margins = [airway_check.margin(prototypes, references, embedding) for embedding in embeddings]
    return f"{np.count_nonzero(np.greater(margins, airway_check.LIMIT))} of {len(margins)}"


def main(folder):
    encoder = encoders.build(BACKBONE)
    sources, learnt = embedded(encoder, airway_pictures.for_training())
    names, unseen = embedded(encoder, airway_pictures.for_scoring())
    prototypes = prototypes_of(sources, learnt)
    bn.Model("inhalation", {"backbone": BACKBONE}, prototypes, "airway check").save(Path(folder))

    for name in dict.fromkeys(names):
        print(f"{name}: {set_aside(prototypes, unseen[names == name])} set aside")
    for source in airway_pictures.ENDOSCOPY:
        without = prototypes_of(sources[sources != source], learnt[sources != source])
        references = np.random.default_rng(0).permutation(learnt[sources == source])[:REFERENCES]
        frames = unseen[np.char.startswith(names, source)]
        print(
            f"{source}, left out of the prototypes: {set_aside(without, frames)} set aside, "
            f"and {set_aside(without, frames, references)} with {REFERENCES} references"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
