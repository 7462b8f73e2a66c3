"""The child process: answers one JSON request a line, and ends with its parent."""

import base64
import faulthandler
import gc
import hashlib
import inspect
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import simplejpeg
from pydantic import validate_call

from burnnode.api import Analyzer, Kind, Unavailable
from burnnode.config import SegGeometry
from burnnode.dicom.overlay import fitted
from burnnode.dicom.provenance import load_standard
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.dicom.visit import Visit
from burnnode.imaging.pixels import read_frame, read_frames
from burnnode.imaging.wrapping import write_wrapped
from burnnode.outcome import Conclusion, Correction, Outcome
from burnnode.runner import pipeline, plugins
from burnnode.runner.calls import located, summarizes
from burnnode.runner.messages import Answer, Choice, Listing, Request
from burnnode.runner.review import sign_off

_loaded: dict[str, Analyzer] = {}


def _analyzer(choice: Choice) -> Analyzer:
    key = choice.model_dump_json()
    if key not in _loaded:
        classes = {offered.name: offered for offered in plugins.analyzers_of(choice.listing.plugin)}
        # Importing torch makes half a million lasting objects, which every collection would search again.
        gc.disable()
        try:
            _loaded[key] = plugins.start_analyzer(classes[choice.listing.name], choice.options)
            load_standard()
            gc.freeze()
        except Unavailable:
            raise
        except Exception as error:
            raise Unavailable(located(error, classes[choice.listing.name])) from error
        finally:
            gc.enable()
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
                "summarizes": summarizes(offered),
            }
        )
        for offered in plugins.analyzers_of(plugin)
    ]


def load(choice: Choice) -> None:
    _analyzer(choice)


def wrap(photo: Path, kind: Kind, out: Path, visit: Visit | None = None, number: int = 1) -> str | None:
    """Write the photo or video as DICOM, by default under a test identity, or say why it cannot be read."""
    try:
        write_wrapped(photo, out, visit or Visit.for_test(), number, kind)
    except UnreadableImage as error:
        return str(error)
    return None


def preview(source: Path, frame: int | None, side: int) -> str:
    pixels = read_frame(source, frame).image.pixels
    return base64.b64encode(simplejpeg.encode_jpeg(fitted(pixels, 1, side), quality=92)).decode()


def pixel_digest(source: Path) -> str:
    digest = hashlib.sha256()
    for frame in read_frames(source):
        digest.update(repr(frame.image.pixels.shape).encode() + frame.image.pixels.tobytes())
    return digest.hexdigest()


def analyze(choice: Choice, source: Path, kind: Kind, out: Path, key: str, geometry: SegGeometry) -> Outcome:
    _require_readable(source)
    return pipeline.analyze_object(source, _analyzer(choice), kind, out, key, seg_geometry=geometry)


def report(
    choice: Choice | None, entries: list[tuple[Path, Outcome]], out: Path, key: str, predecessor: Path | None
) -> Conclusion:
    _require_readable(*(path for path, _ in entries))
    return pipeline.write_report(entries, _analyzer(choice) if choice else None, out, key, predecessor)


def review(
    source: Path,
    original: Outcome,
    correction: Correction,
    out: Path,
    key: str,
    predecessor: Path | None,
    geometry: SegGeometry,
) -> Outcome:
    return sign_off(source, original, correction, out, key, predecessor, seg_geometry=geometry)


_CALLS: list[Callable[..., Any]] = [list_plugin, load, wrap, preview, pixel_digest, analyze, report, review]
CALLS = {call.__name__: validate_call(call) for call in _CALLS}


def _answer(request: Request) -> Answer:
    try:
        return Answer(value=CALLS[request.call](**request.arguments))
    except (Unavailable, UnreadableImage) as error:
        return Answer(error=str(error))
    except OSError as error:
        return Answer(error=str(error), cause="storage")
    except Exception as error:  # noqa: BLE001 - a plugin may raise anything
        return Answer(error=f"{type(error).__name__}: {error}")


def main() -> None:
    # A plugin's print() or input() must not touch the two pipes.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # A service manager signals every process. Only the parent stops us, or a stop would look like a crash.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def read_until_parent_ends() -> None:
        for line in requests:
            inbox.put(line)
        os._exit(0)

    threading.Thread(target=read_until_parent_ends, daemon=True).start()
    while True:
        request = Request.model_validate_json(inbox.get())
        # This watchdog needs no GIL, so it also ends an orphan that hangs in native code.
        faulthandler.dump_traceback_later(request.seconds + 5, exit=True)
        answer = _answer(request)
        faulthandler.cancel_dump_traceback_later()
        sys.stdout.flush()
        answers.write(answer.model_dump_json().encode() + b"\n")
        answers.flush()


if __name__ == "__main__":
    try:
        main()
    finally:
        os._exit(1)  # a plugin's sys.exit() would otherwise wait for the reading thread
