"""The class that a plugin implements, and the hook that registers it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence, Set
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import pluggy
from pydantic import BaseModel, ConfigDict

from burnnode.api.declaration import Declaration
from burnnode.api.image import Image, Kind
from burnnode.api.result import Result, Summary
from burnnode.api.training import CannotTrain, Example, Experiment, Training

if TYPE_CHECKING:
    from burnnode.api.model import Model

hookimpl = pluggy.HookimplMarker("burnnode")


class CannotAnalyze(Exception):
    """This image is not one that can be judged. The reason is reported, and the job is not retried."""


class Unavailable(Exception):
    """The analyzer cannot run at all, for example without its weights. Say what would mend it."""


class Options(BaseModel):
    """Typed settings, filled from `--option KEY=VALUE` or the config's `[analyzers.NAME]` table."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)


class Analyzer(ABC):
    """Set `name`, `version` and `accepts`, and write `analyze`. All else is optional.

    The first line of a subclass's docstring describes it in `burnnode analyzers`.
    """

    name: ClassVar[str]
    version: ClassVar[str]
    accepts: ClassVar[Set[str]]
    Options: ClassVar[Any] = Options
    TrainingOptions: ClassVar[Any] = Options
    StudyOptions: ClassVar[Any] = Options
    cross_validates: ClassVar[bool] = False
    """Whether `train` ends by learning from drawn validation patients too, so that they cannot score it."""
    fine_tunes: ClassVar[bool] = False
    """Whether `train` goes on from `Training.start`. `Options` must then take a `model` folder."""
    classifies: ClassVar[bool] = True
    """Whether it gives a class. If not, a fine-tuned model is compared with its start on outlines alone."""
    shipped_model: ClassVar[Path | None] = None
    """The folder of the model that is used by default, and that `train --from shipped` starts from."""

    declaration: Declaration = Declaration()
    """What its results can hold. If that depends on the model, set it again in `load`."""

    model: Model | None = None
    """Set this in `load`, and every result names the model's checksum."""

    def __init__(self, options: Any = None) -> None:
        self.options = options or self.Options()

    def load(self) -> None:  # noqa: B027
        """Do slow imports and read weights, once per worker. May raise `Unavailable`."""

    @abstractmethod
    def analyze(self, image: Image) -> Result:
        """Judge one photo or frame. May raise `CannotAnalyze`."""

    def summarize(self, results: Sequence[Result]) -> Summary | None:
        """Draw one conclusion from an object's frames, or from a whole study.

        The results hold their findings, measurements and notes, but no arrays.
        """
        return None

    def kind_of(self, image: Image) -> Kind | None:
        """What the pixels show, for routing an image whose header leaves that open; None if unsure."""
        return None

    @classmethod
    def train(cls, training: Training) -> Model:
        """Learn a model, which `burnnode train` saves. May raise `CannotTrain`."""
        raise CannotTrain(f"{cls.name} has nothing to train")

    @classmethod
    def study(cls, training: Training, seconds: float) -> Sequence[Experiment]:
        """The rows of a paper's tables, which `burnnode study` cross-validates within that many seconds.

        `training` holds every example, and the `StudyOptions`. Its `progress.track` ends a run that is late.
        """
        raise CannotTrain(f"{cls.name} has no study to repeat; `burnnode evaluate` scores it")

    @classmethod
    def label_of(cls, example: Example) -> str | None:
        """The true class that `burnnode evaluate` scores against. Override it to read other columns.

        May raise `CannotTrain` for a value that makes no sense.
        """
        return example.label

    def check_labels(self, examples: Sequence[Example]) -> None:  # noqa: B027
        """Raise `CannotTrain` if the labels mean something else than the findings, so no score would be true.

        `burnnode evaluate` calls it before `load`.
        """
