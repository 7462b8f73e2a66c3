"""Inhalation injury grading from bronchoscopy (Li et al., 2022). No model ships: a site trains its own."""

from collections.abc import Sequence
from dataclasses import replace

import burnnode as bn
from burnnode_plugins.inhalation import field, grading, nclahe, options, quality, scales


def _declared(*offered: scales.Scale) -> bn.Declaration:
    return bn.Declaration(
        findings={grading.GRADE: sorted({it for scale in offered for it in scales.MEANINGS[scale]})}
    )


class Inhalation(bn.Analyzer):
    """Picks and enhances bronchoscopy key frames, and grades inhalation injury once you train a model."""

    name, version, accepts = "inhalation", "1.1", frozenset({"bronchoscopy"})
    Options = options.GradingOptions
    TrainingOptions = options.TrainingOptions
    StudyOptions = options.StudyOptions
    cross_validates = fine_tunes = True
    declaration = _declared("ais", "degrees")

    def load(self) -> None:
        if self.options.model is None:
            self.declaration = _declared(self.options.scale) if self.options.scale else self.declaration
            return
        self.model = bn.Model.open(self.options.model, self.name)
        if self.options.scale not in (None, scale := self.model.settings["scale"]):
            raise bn.Unavailable(
                f"the model in {self.options.model} has the scale {scale}, not {self.options.scale}; "
                f"train one with --option scale={self.options.scale}"
            )

        from burnnode_plugins.inhalation.grader import Grader

        self.declaration = _declared(scale)
        self.grader = Grader(self.model, self.options.check_airway)

    def analyze(self, image: bn.Image) -> bn.Result:
        cropped = field.crop(image.pixels)
        clean = field.without_lettering(cropped)
        measurements = [bn.Measurement(grading.SHARPNESS, round(quality.require_usable(clean), 4))]
        enhanced = nclahe.enhance(cropped)
        pictures = [bn.Picture("Enhanced field of view", enhanced.pixels)]
        if self.model is None:
            return bn.Result(measurements=measurements, pictures=pictures, notes=[grading.NOT_GRADED])
        try:
            scores, attention = self.grader(nclahe.enhance(clean), enhanced)
        except grading.NoAirway as error:
            measurements.append(bn.Measurement(grading.AGAINST_AIRWAY, round(error.margin, 2)))
            return bn.Result(measurements=measurements, notes=[grading.SET_ASIDE])
        found = grading.finding(scores)
        return bn.Result(
            findings=[found],
            measurements=measurements,
            pictures=[*pictures, bn.Picture("Attention: what raises the grade", attention)],
            notes=[grading.explained(found, self.model.settings["scale"])],
        )

    def summarize(self, results: Sequence[bn.Result]) -> bn.Summary:
        if self.model is None:
            return grading.summarize(results, None)
        summary = grading.summarize(results, self.model.settings["scale"])
        cautions = self.model.settings["cautions"] if summary.findings else []
        return replace(summary, notes=[*summary.notes, *cautions])

    @classmethod
    def label_of(cls, example: bn.Example) -> str | None:
        return scales.label_of(example)

    def check_labels(self, examples: Sequence[bn.Example]) -> None:
        if self.options.model:
            scales.scale_of(examples, bn.Model.open(self.options.model, self.name).settings["scale"])

    @classmethod
    def train(cls, training: bn.Training) -> bn.Model:
        from burnnode_plugins.inhalation.training import train

        return train(training)

    @classmethod
    def study(cls, training: bn.Training, seconds: float) -> Sequence[bn.Experiment]:
        from burnnode_plugins.inhalation.study import experiments

        return experiments(training, seconds)


@bn.hookimpl
def burnnode_analyzers() -> list[type[bn.Analyzer]]:
    return [Inhalation]
