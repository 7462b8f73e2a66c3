from types import SimpleNamespace

import pytest

import burnnode as bn
from burnnode.cli.terminal import TerminalProgress
from burnnode.research import experiments
from burnnode.research.experiments.report import write_study


@pytest.fixture
def data(tmp_path):
    rows = ["image,label,patient,split"]
    for number in range(26):
        (tmp_path / f"{number}.png").touch()
        rows.append(f"{number}.png,{'ab'[number // 2 % 2]},p{number // 2},{'test' * (number == 25)}")
    (tmp_path / "data.csv").write_text("\n".join(rows))
    return [tmp_path / "data.csv"]


def guessing(folds_seen):
    def score(setting, fold):
        folds_seen.extend(fold.progress.track([fold], "Learning"))
        return [
            {"a": 1 - setting["skill"], "b": 1 - setting["skill"]} | {it.label: setting["skill"]}
            for it in fold.validation
        ]

    class Guessing(bn.Analyzer):
        name, version, accepts = "guessing", "1", frozenset({"photo"})

        @classmethod
        def study(cls, training, seconds):
            settings = [{"skill": 0.2}, {"skill": 0.9}, {"skill": 0.4}]
            return [bn.Experiment("Table", name, settings, score) for name in ("first", "second")]

    return Guessing


def test_search_keeps_the_best_setting_and_never_learns_from_a_scored_patient(data, tmp_path):
    folds = []
    results = experiments.run_study(guessing(folds), data, {}, 10, 3, 0, TerminalProgress())

    assert {choice.setting["skill"] for row in results.rows for choice in row.choices.values()} == {0.9}
    for fold in folds:
        assert not {it.patient for it in fold.examples} & {it.patient for it in fold.validation}
    assert write_study(results, tmp_path).count("100.0%") == 10


def test_patient_with_one_row_marked_test_is_left_out_whole(data):
    results = experiments.run_study(guessing([]), data, {}, 10, 3, 0, TerminalProgress())
    assert {example.patient for example in results.examples} == {f"p{number}" for number in range(12)}


def test_budget_ends_the_study_and_the_table_marks_what_did_not_run(data, tmp_path, monkeypatch):
    folds = []
    monkeypatch.setattr(experiments, "time", SimpleNamespace(monotonic=lambda: 20 * len(folds)))
    results = experiments.run_study(guessing(folds), data, {}, 1, 3, 0, TerminalProgress())

    assert [row.trials for row in results.rows] == [1, 0]
    assert "not run: the budget ran out" in write_study(results, tmp_path).splitlines()[-1]
