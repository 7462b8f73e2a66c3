"""The settings of grading, of training and of the paper's study."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt

import burnnode as bn
from burnnode_plugins.inhalation.scales import Scale

PAPER_NETWORKS = ("squeezenet", "resnet18", "googlenet", "resnet50", "cnn13", "cnn25", "vgg16", "vgg19")
DEFAULT_BACKBONES = {"ordinal": "vit_small_patch14_dinov2.lvd142m", "paper": "googlenet"}

AnyCaseScale = Annotated[Scale, BeforeValidator(lambda value: str(value).lower())]


class GradingOptions(bn.Options):
    model: Path | None = None
    """A folder made by `burnnode train inhalation`. Without one, nothing is graded."""
    scale: AnyCaseScale | None = None
    """If given, a model on the other scale is refused."""
    check_airway: bool = True
    """Set aside frames that are plainly no airway. Without it, every usable frame is graded."""


class TrainingOptions(bn.Options):
    scale: AnyCaseScale | None = None
    """What the labels are, if the manifest does not say: degrees 1-6 (the default), or ais for 0-4."""
    variant: Literal["ordinal", "paper"] = "ordinal"
    """The last layer: one that uses the order of the grades, or the paper's softmax."""
    backbone: str | None = None
    """A timm name, or the paper's vgg16, vgg19, squeezenet, resnet18, resnet50, googlenet, cnn13 or cnn25.

    By default vit_small_patch14_dinov2.lvd142m, or googlenet with `variant=paper`.
    """
    views: int = Field(8, ge=1, le=64)
    """Of each image: itself, and rotated and scaled copies. 1 turns augmentation off."""
    fine_tune: bool = False
    """Train every layer, by the paper's recipe, and not only the last. cnn13 and cnn25 always do."""
    learning_rate: PositiveFloat = 3e-4
    """This and the next four settings apply to the paper's recipe; see its Table 1."""
    drop_period: PositiveInt = 10
    drop_factor: PositiveFloat = 0.1
    epochs: PositiveInt = 20
    batch_size: PositiveInt = 4


class StudyOptions(bn.Options):
    scale: AnyCaseScale | None = None
    networks: str = ",".join(PAPER_NETWORKS)
    """The rows of the tables, separated by commas: the paper's networks, or timm names."""
    trials: PositiveInt = 12
    """The most settings from Table 1 to try for each row."""
