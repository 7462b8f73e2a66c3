"""CPU time to read a 13 MP photo, beside pydicom's `pixel_array` on the same file."""

import tempfile
import time
import timeit
from pathlib import Path

import pydicom

from burnnode.demo.synthetic import draw_burn
from burnnode.imaging.pixels import read_frames
from tests.support.encodings import as_display_p3, jpeg_object, jpeg_of
from tests.support.objects import photo_object, save


def milliseconds(read, path):
    return 1000 * min(timeit.repeat(lambda: read(path), timer=time.process_time, number=1, repeat=5))


def main():
    photo, _ = draw_burn(3120, 4160)
    stream = jpeg_of(photo, quality=92, subsampling=2)
    objects = {
        "uncompressed": photo_object(photo),
        "JPEG baseline": jpeg_object(stream, photo),
        "JPEG baseline, Display P3": jpeg_object(stream, photo, ICCProfile=as_display_p3(photo[:1])[1]),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, dataset in objects.items():
            path = save(dataset, Path(folder, "photo.dcm"))
            ours = milliseconds(lambda path: list(read_frames(path)), path)
            theirs = milliseconds(lambda path: pydicom.dcmread(path).pixel_array, path)
            print(f"{name}: {ours:.0f} ms, pydicom {theirs:.0f} ms, ratio {theirs / ours:.1f}")


if __name__ == "__main__":
    main()
