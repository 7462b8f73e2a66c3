import pydicom
import pytest

import burnnode as bn
from burnnode.burn.cautions import CAUSE_NOT_STATED, NO_BURN_OUTLINED
from burnnode.burn.depths import Depth
from burnnode.outcome import Algorithm, Outcome, Review
from tests.support.results import Scripted, Summarizing, box, burn, plain_photo, report_lines, report_on, run

DEPTH = bn.Finding("Burn depth", "partial-thickness", {"superficial": 0.2, "partial-thickness": 0.8})


@pytest.fixture
def report(tmp_path):
    return tmp_path / "report.dcm"


def study(analyzer, folder, count, **settings):
    photos = [plain_photo(StudyInstanceUID="1.2.3", InstanceNumber=n + 1) for n in range(count)]
    return [run(analyzer, folder / str(n), photo, **settings) for n, photo in enumerate(photos)]


def test_each_photo_is_reported_by_itself(tmp_path, report):
    found = burn(box(), findings=[DEPTH], notes=["Uneven\nlight", " "])
    analyzer = Scripted(found, bn.Result(), bn.CannotAnalyze("it is a form"), burn(box()))
    entries = study(analyzer, tmp_path, 4)
    report_on(entries, report, analyzer)

    images = [f"Image: {pydicom.dcmread(path).SOPInstanceUID}" for path, _ in entries]
    lines = report_lines(report)
    facts = ["Taken on: 2 Jan 2024", "Analyzed by: scripted 1.0"]
    assert lines == [
        "Summary",
        "Series 1 image 1: area unknown (no scale); partial thickness, if a burn; not reviewed",
        "Series 1 image 2: nothing outlined (a burn is not excluded); not reviewed",
        "Series 1 image 3: could not be analyzed",
        "Series 1 image 4: area unknown (no scale); not reviewed",
        "Limits of use",
        "Comment: Research use only. Not for diagnosis or treatment.",
        f"Comment: {CAUSE_NOT_STATED}",
        "Series 1 image 1",
        "Burn depth: partial thickness, if a burn",
        images[0],
        "Burn area: 200 pixels",
        "Comment: Uneven light",
        "Scores: Burn depth",
        "superficial: 0.2 of 1",
        "partial-thickness: 0.8 of 1",
        *facts,
        "Series 1 image 2",
        "Finding: Nothing outlined. This does not exclude a burn.",
        images[1],
        *facts,
        "Series 1 image 3",
        "Finding: Could not be analyzed, because: it is a form",
        images[2],
        *facts,
        "Series 1 image 4",
        "Burn area: 200 pixels",
        images[3],
        *facts,
        "Analyzer",
        "Algorithm Name: scripted",
        "Algorithm Version: 1.0",
        "Algorithm Parameters: level=1",
    ]


def at(site, side, folder, result, **attributes):
    scale = {"PixelSpacing": [10, 10], "PixelSpacingCalibrationType": "FIDUCIAL"}
    photo = plain_photo(BodyPartExamined=site, ImageLaterality=side, **scale | attributes)
    return run(Scripted(result), folder / photo.SOPInstanceUID, photo)


def test_report_opens_with_a_line_for_each_photo(tmp_path, report):
    zones = {Depth.DEEP_PARTIAL: box(columns=slice(10, 25)), Depth.FULL: box(columns=slice(25, 30))}
    segments = [bn.Segment("Burn", box()), *(bn.Segment(it.label, mask) for it, mask in zones.items())]
    source, zoned = at("UPPERARM", "R", tmp_path, bn.Result(segments, findings=[DEPTH]))
    entries = [
        at("LEG", "L", tmp_path, burn(box(), findings=[DEPTH])),
        (source, zoned.model_copy(update={"review": Review(reviewer="Dr. Ng", signed_at=1e9)})),
        at("HAND", "L", tmp_path, bn.Result([bn.Segment("Wound", box())]), InstanceNumber=3),
        at("HAND", "L", tmp_path, burn(box()), InstanceNumber=4),
    ]
    report_on(entries, report)

    assert report_lines(report)[1:5] == [
        "Left leg: 200 cm²; partial thickness, if a burn; not reviewed",
        "Right upper arm: 200 cm²; deep partial thickness 150 cm², full thickness 50 cm²; "
        "signed off by Dr. Ng",
        "Left hand (series 1 image 3): wound 200 cm²; not reviewed",
        "Left hand (series 1 image 4): 200 cm²; not reviewed",
    ]
    assert pydicom.dcmread(report).VerificationFlag == "UNVERIFIED"


def test_what_several_photos_say_is_said_once_and_names_them(tmp_path, report):
    notes = {"LEG": ["Glare on 5%. Trust it less."], "ARM": ["Glare on 9%. Trust it less."], "FOOT": []}
    report_on([at(site, "L", tmp_path, burn(box(), notes=it)) for site, it in notes.items()], report)

    comments = [it.removeprefix("Comment: ") for it in report_lines(report) if it.startswith("Comment")]
    assert comments[2] == "Left leg; Left arm: Trust it less."
    assert comments[3].startswith("Scale: ")  # of all three
    assert comments[4:] == ["Glare on 5%.", "Glare on 9%."]


def test_outlining_only_skin_does_not_exclude_a_burn(tmp_path, report):
    analyzer = Scripted(bn.Result(segments=[bn.Segment("Burn", box() & False), bn.Segment("Skin", box())]))
    report_on(study(analyzer, tmp_path, 1), report, analyzer)

    assert f"Comment: {NO_BURN_OUTLINED}" in report_lines(report)
    assert f"Comment: {CAUSE_NOT_STATED}" not in report_lines(report)


def test_frames_are_cited_and_skipped_ones_listed(tmp_path, report):
    blurred = bn.CannotAnalyze("blurred")
    photo = plain_photo((3, 40, 50))
    report_on([run(Scripted(blurred, burn(box()), blurred), tmp_path / "a", photo)], report)

    lines = report_lines(report)
    assert "Comment: Frames skipped (blurred): 1, 3" in lines
    assert lines[lines.index("Frame 2") :][1:3] == [
        "Burn area: 200 pixels",
        f"Image: {photo.SOPInstanceUID} 2",
    ]


def test_summary_of_the_whole_study_comes_first(tmp_path, report):
    def worst(results):
        return bn.Summary(findings=[max((result.findings[0] for result in results), key=lambda f: f.value)])

    analyzer = Summarizing(*[bn.Result(findings=[bn.Finding("Grade", g)]) for g in "243"], summarize=worst)
    analyzer.declaration = bn.Declaration()
    conclusion = report_on(study(analyzer, tmp_path, 3, kind="bronchoscopy"), report, analyzer)

    assert conclusion.findings == [bn.Finding("Grade", "4")]
    lines = report_lines(report)
    assert lines[:3] == ["Summary", "Bronchoscopy: grade 4; not reviewed", "Limits of use"]
    assert lines[4:6] == ["Conclusions", "Grade: 4"]
    assert not any("burn" in line for line in report_lines(report))


def test_summary_that_raises_is_reported_and_the_rest_stands(tmp_path, report):
    analyzer = Summarizing(burn(box()), burn(box()), summarize=lambda results: [None][len(results) - 1])
    conclusion = report_on(study(analyzer, tmp_path, 2), report, analyzer)

    assert conclusion.status == "failed"
    assert "scripted: IndexError" in report_lines(report)[report_lines(report).index("Conclusions") + 1]
    assert report_lines(report).count("Burn area: 200 pixels") == 2


def test_unreadable_file_and_unloaded_analyzer_still_get_a_report(tmp_path, report):
    (tmp_path / "a.dcm").write_text("not DICOM")
    outcome = Outcome(status="failed", reason="it has no model", algorithm=Algorithm(name="dense"))
    report_on([(tmp_path / "a.dcm", outcome)], report)

    assert "Finding: Could not be analyzed, because: it has no model" in report_lines(report)


def test_revision_cites_its_predecessor_from_a_series_of_its_own(tmp_path, report):
    entries = study(Scripted(burn(box()), bn.Result()), tmp_path, 2)
    report_on(entries[:1], tmp_path / "first.dcm", key="one")
    report_on(entries, report, key="two", predecessors=[tmp_path / "first.dcm"])

    first, second = pydicom.dcmread(tmp_path / "first.dcm"), pydicom.dcmread(report)
    [cited] = second.PredecessorDocumentsSequence[0].ReferencedSeriesSequence[0].ReferencedSOPSequence
    assert cited.ReferencedSOPInstanceUID == first.SOPInstanceUID
    assert second.SeriesInstanceUID != first.SeriesInstanceUID
    assert (second.CompletionFlag, second.PreliminaryFlag, second.VerificationFlag) == (
        "COMPLETE",
        "PRELIMINARY",
        "UNVERIFIED",
    )


def test_no_folder_of_the_server_is_in_a_report(tmp_path, report):
    declined = bn.CannotAnalyze("no atlas in /srv/private/atlas.npy")
    path, outcome = run(Scripted(declined, burn(box())), tmp_path / "a", plain_photo((2, 40, 50)))
    algorithm = Algorithm(name="a", options={"models": {"left": "/srv/private/left.pt"}})
    reason = str(FileNotFoundError(2, "No such file", "/srv/Burn unit/private/right.pt"))
    report_on([(path, outcome), (path, Outcome(status="failed", reason=reason, algorithm=algorithm))], report)

    said = " ".join(report_lines(report))
    assert all(name in said for name in ("atlas.npy", "left.pt", "'right.pt'"))
    assert "private" not in said
