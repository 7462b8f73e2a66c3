"""What a child process does for the node. `ChildProcess.call` takes any public function here.

The node imports this module only to name a task, so each imports what is heavy when it runs.
"""

import base64
import gc
import hashlib
import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from burnnode.api import BURN, Analyzer, Declaration, Kind, Pixels, Unavailable
from burnnode.config import SegGeometry
from burnnode.dicom.rejection import Rejection
from burnnode.dicom.unreadable import UnreadableImage, refusing
from burnnode.dicom.visit import Visit
from burnnode.imaging.photo import Photo
from burnnode.imaging.pixels import read_frame, read_frames
from burnnode.imaging.wrapping import write_wrapped
from burnnode.measure.own_scale import OwnScale
from burnnode.outcome import Conclusion, Facts, Outcome, OutputFile
from burnnode.results.assessment.contents import AssessmentContents
from burnnode.results.contents import Contents
from burnnode.results.edits import Correction
from burnnode.runner import calls, plugins
from burnnode.runner.messages import Choice, Listing, PhotoInfo

_loaded: dict[bytes, Analyzer] = {}


@contextmanager
def _lasting() -> Iterator[None]:
    """Importing torch makes half a million lasting objects, which every collection would search again."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()


def prepare() -> None:
    """Load what the results of any analyzer need."""
    with _lasting():
        from burnnode.dicom.provenance import load_standard

        load_standard()


def _analyzer(choice: Choice) -> Analyzer:
    key = choice.to_line()
    if key not in _loaded:
        classes = {offered.name: offered for offered in plugins.analyzers_of(choice.listing.plugin)}
        prepare()
        try:
            with _lasting():
                analyzer = plugins.start_analyzer(classes[choice.listing.name], choice.options)
            if choice.is_burn_analyzer and analyzer.declaration == Declaration():
                analyzer.declaration = Declaration(segments=[BURN])
            _loaded[key] = analyzer
        except Unavailable:
            raise
        except Exception as error:
            raise Unavailable(calls.located(error, classes[choice.listing.name])) from error
    return _loaded[key]


def _require_readable(*sources: Path) -> None:
    """A share that is away is the machine's fault. The pipeline would blame the image, for good."""
    for source in sources:
        source.open("rb").close()


def list_plugin(plugin: str) -> list[Listing]:
    return [
        Listing.model_validate(
            {
                "name": offered.name,
                "plugin": plugin,
                "version": offered.version,
                "accepts": sorted(offered.accepts),
                "description": inspect.cleandoc(offered.__doc__ or "").partition("\n")[0],
                "summarizes": calls.summarizes(offered),
                "segments": offered.declaration.segments,
            }
        )
        for offered in plugins.analyzers_of(plugin)
    ]


def load(choice: Choice) -> None:
    _analyzer(choice)


def fingerprint(choice: Choice) -> str:
    """It changes with what decides a result: the model, the options, the plugin's code and the node's."""
    analyzer = _analyzer(choice)
    made = [repr(calls.identify(analyzer)), repr(analyzer.options)]
    for name in (type(analyzer).__module__, __name__):
        parts = name.split(".")  # the outermost package that is no mere namespace
        modules = (sys.modules[".".join(parts[:depth])] for depth in range(1, len(parts) + 1))
        top = next(Path(file) for it in modules if (file := getattr(it, "__file__", None)))
        code = sorted(top.parent.rglob("*.py")) if top.stem == "__init__" else [top]
        made += [hashlib.sha256(path.read_bytes()).hexdigest() for path in code]
    return hashlib.sha256(ascii(made).encode()).hexdigest()


def wrap(photo: Path, kind: Kind, out: Path, visit: Visit | None = None, number: int = 1) -> str | None:
    """Write the photo or video as DICOM, by default under a test identity, or say why it cannot be read."""
    try:
        write_wrapped(photo, out, visit or Visit.for_test(), number, kind)
    except UnreadableImage as error:
        return str(error)
    return None


def photo_info(path: Path, side: int | None) -> PhotoInfo:
    try:
        with refusing("the photo"):
            photo = Photo(path)
            return PhotoInfo(
                taken=photo.exif.taken, thumbnail=_small_jpeg(photo.decode(), side) if side else ""
            )
    except UnreadableImage as error:
        return PhotoInfo(problem=str(error))


def preview(source: Path, frame: int | None, side: int) -> str:
    return _small_jpeg(read_frame(source, frame).image.pixels, side)


def _small_jpeg(pixels: Pixels, side: int) -> str:
    import simplejpeg

    from burnnode.results.overlay import fitted

    return base64.b64encode(simplejpeg.encode_jpeg(fitted(pixels, 1, side), quality=92)).decode()


def own_scale(source: Path, frame: int | None, kind: Kind) -> OwnScale:
    from burnnode.measure.marker.scale import scaled

    shown = read_frame(source, frame, kind)
    image, problem = scaled(shown.image)
    return OwnScale.of(image.scale, problem, shown.aspect)


def pixel_digest(source: Path) -> str:
    digest = hashlib.sha256()
    for frame in read_frames(source):
        digest.update(repr(frame.image.pixels.shape).encode() + frame.image.pixels.tobytes())
    return digest.hexdigest()


def kind_of(choice: Choice, source: Path) -> Kind | None:
    _require_readable(source)
    analyzer = _analyzer(choice)
    has_opinion = type(analyzer).kind_of is not Analyzer.kind_of  # or decoding would be in vain
    return analyzer.kind_of(read_frame(source, None).image) if has_opinion else None


def analyze(
    choice: Choice,
    source: Path,
    kind: Kind,
    out: Path,
    key: str,
    facts: Facts | None,
    geometry: SegGeometry,
    jobs_at_once: int = 1,
) -> Outcome:
    from burnnode.runner.cores import shared_by
    from burnnode.runner.pipeline import analyze_object

    _require_readable(source)
    analyzer = _analyzer(choice)
    with shared_by(jobs_at_once):
        return analyze_object(source, analyzer, kind, out, key, facts, geometry)


def summarize(choice: Choice, outcomes: list[Outcome]) -> Conclusion | None:
    from burnnode.runner.pipeline import study_summary

    return study_summary(_analyzer(choice), outcomes)


def review(
    source: Path, correction: Correction, facts: Facts, out: Path, key: str, geometry: SegGeometry
) -> Outcome:
    from burnnode.results.review import sign_off

    _require_readable(source)
    return sign_off(source, correction, facts, out, key, geometry)


def report(contents: Contents, out: Path, key: str, predecessors: list[Path]) -> None:
    from burnnode.results.report import write_report

    _require_readable(*(it.source for it in contents.entries), *(it.source for it in contents.notices))
    write_report(contents, out, key, predecessors)


def assessment(contents: AssessmentContents, out: Path, key: str) -> list[OutputFile]:
    from burnnode.results.assessment.files import write_assessment

    photos = [path for photo in contents.photos for path in (photo.source, *photo.segs)]
    _require_readable(contents.header, *contents.predecessors, *photos)
    return write_assessment(contents, out, key)


def outline_report(contents: Contents, out: Path, key: str, predecessors: list[Path]) -> None:
    from burnnode.results.report import write_outline_report

    _require_readable(*(path for it in contents.entries for path in (it.source, *it.outlines)))
    write_outline_report(contents, out, key, predecessors)


def rejection_note(rejected: list[Path], rejection: Rejection, key: str, out: Path) -> None:
    from burnnode.dicom.rejection_note import write_rejection_note

    _require_readable(*rejected)
    write_rejection_note(rejected, rejection, key, out)
