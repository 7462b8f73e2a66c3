"""Fine-tuning a trained model. Heads that the new photos have no labels for are frozen."""

import burnnode as bn
from burnnode_plugins.bam import fitting, photos, samples
from burnnode_plugins.bam.network import Network, depth_head
from burnnode_plugins.bam.samples import Photo
from burnnode_plugins.extra_data import Extras
from burnnode_plugins.neural import loop

LEARNING_RATES = {"attention": 1e-4, "presence": 1e-4, "depth": 2e-5}


def fine_tuned(
    start: bn.Model, depths: list[str], read: list[Photo], extras: Extras, epochs: int, training: bn.Training
) -> Network:
    """The backbone stays as it is, so a head that has nothing to learn gives the same answers as before."""
    loop.seeded(training, fitting.STAGE)
    network = Network.of(start)
    network.freeze(network.backbone)
    rates = dict(LEARNING_RATES)
    if depths != start.settings["depths"]:
        network.depth = depth_head(network.backbone.num_features, len(depths))
        rates["depth"] = fitting.LEARNING_RATES["depth"]

    labelled = [photo for photo in read if photo.depth is not None]
    if start.settings["preset"] == "paper":
        labelled = photos.without_background(labelled, training)
    samplers = samples.for_depth(labelled)
    if not labelled and network.depth:
        network.freeze(network.depth)
    # Without negatives, the presence head would learn to take rooms for burns.
    if not extras.without_wounds and all(photo.burnt for photo in read):
        network.freeze(network.presence)
    if extras != Extras() or any(photo.tissues is not None for photo in read):
        network.freeze_batch_norm(network.attention)
        samplers += samples.for_outlining(photos.to_outline(read, training), extras)
    else:
        network.freeze(network.attention)
    fitting.fit_jointly(network, samplers, start.settings["side"], epochs, training, rates=rates)
    return network
