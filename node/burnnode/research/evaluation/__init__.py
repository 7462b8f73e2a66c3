"""From manifests to scores."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from burnnode.api import WOUND, Analyzer, Progress, Unavailable
from burnnode.config import Config
from burnnode.research.evaluation.cases import Case, run_cases
from burnnode.research.evaluation.laser_doppler import Palette
from burnnode.research.evaluation.references import Selection, examine, select
from burnnode.research.evaluation.scores import Scores, compare, offered_classes, summarize
from burnnode.research.manifest import label_key
from burnnode.runner.plugins import check_options, find_analyzer
from burnnode.runner.pool import AnalyzerPool

# What an analyzer's paper compares it with on laser Doppler scans.
SCAN_BASELINES = {"bam": {"variant": "gradcam"}}


@dataclass(frozen=True)
class Plan:
    """`baseline` holds options that change for a second run, to compare with. An empty one is the default."""

    analyzer: str
    manifests: Sequence[Path]
    split: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    baseline: Mapping[str, Any] = field(default_factory=dict)
    megapixels: float | None = None
    palette: Palette = field(default_factory=lambda: Palette({}))
    seed: int = 0
    mask_sheet: Path | None = None


def evaluate(plan: Plan, config: Config, progress: Progress) -> tuple[Scores, list[Case]]:
    """Raises `ManifestError`, `CannotTrain` for a bad label, or `Unavailable`."""
    analyzer = find_analyzer(plan.analyzer)
    return score(analyzer, select(analyzer, plan.manifests, plan.split, plan.seed), plan, config, progress)


def score(
    analyzer: type[Analyzer], selection: Selection, plan: Plan, config: Config, progress: Progress
) -> tuple[Scores, list[Case]]:
    """`evaluate`, on images that are already chosen."""
    name, references = analyzer.name, selection.references
    has_scans = any(reference.scan_path for reference in references)
    options = {**config.analyzers.get(name, {}), **plan.options}
    config = config.model_copy(update={"analyzers": {}})  # or it would set again what the baseline unsets
    changes = plan.baseline or (SCAN_BASELINES.get(name, {}) if has_scans else {})
    unset = {key for key, value in changes.items() if value == "" and key in analyzer.Options.model_fields}
    baseline = {key: value for key, value in {**options, **changes}.items() if key not in unset}
    for given in (options, baseline):
        analyzer(check_options(analyzer.Options, given)).check_labels([it.example for it in references])
    if baseline != options:
        _require_baseline(name, baseline, config)
    elif plan.baseline:
        progress.say("The baseline's settings are the same, so there is one run.")
    mask_check = examine(references, plan.palette, progress)
    suspect = mask_check.warnings()
    if plan.mask_sheet and mask_check.write_sheet(plan.mask_sheet):
        progress.say(f"The masks as they were read are in {plan.mask_sheet}")
    elif suspect and plan.manifests:
        progress.say("Some masks are suspect. Give --out for a sheet of them as they were read.")

    def run(given: Mapping[str, Any], description: str) -> list[Case]:
        with AnalyzerPool(config, given, jobs=max(1, len(references))) as pool:
            cases = run_cases(pool, name, references, plan.megapixels)
            return list(progress.track(cases, description, len(references)))

    cases = run(options, "Analyzing")
    others = run(baseline, "Baseline") if baseline != options else None
    scores = Scores(
        **dict(summarize(name, cases, plan.seed)),
        split=selection.split,
        images=len(references),
        patients=len({reference.example.patient for reference in references}),
        megapixels=plan.megapixels,
        seed=plan.seed,
        warnings=[*selection.warnings, *_warnings(name, cases), *suspect],
        unaligned_scans={it.name: it.scan_problem for it in references if it.scan_problem},
        baseline=summarize(name, others, plan.seed) if others else None,
        baseline_changes={key: str(value) for key, value in changes.items()},
        comparison=compare(cases, others, plan.seed) if others else {},
    )
    return scores, cases


def _require_baseline(name: str, options: Mapping[str, Any], config: Config) -> None:
    """Fail early, since the baseline runs last."""
    with AnalyzerPool(config, options, jobs=1) as pool:
        if problem := pool.problem(name):
            raise Unavailable(
                f"the baseline cannot run: {problem}\n"
                "For a setting's default, such as the shipped model, give no value: --baseline model="
            )


def _warnings(name: str, cases: Sequence[Case]) -> Iterator[str]:
    if stopped := [case for case in cases if case.reason]:
        yield (
            f"{len(stopped)} of {len(cases)} images were refused or failed, and count as an empty mask and "
            f"a wrong label. The first is {stopped[0].reference.name}: {stopped[0].reason}"
        )
    offered = offered_classes(cases)
    known = set(map(label_key, offered))
    labels = {case.reference.label for case in cases if case.reference.label}
    if unknown_labels := sorted(label for label in labels if label_key(label) not in known):
        yield (
            f"Images labelled {', '.join(unknown_labels)} all count as wrong, "
            f"because the classes that {name} gave are: {', '.join(offered) or 'none'}."
        )
    if len(segments := {case.segment for case in cases if case.segment} - {WOUND}) > 1:
        yield f"Different segments were scored as the burn: {', '.join(sorted(segments))}."
    if unaligned := sum(bool(case.reference.scan_problem) for case in cases):
        scans = sum(bool(case.reference.scan_path) for case in cases)
        yield f"{unaligned} of {scans} laser Doppler scans could not be aligned, and are not scored."
