"""Videos for tests, encoded by the ffmpeg program and wrapped without the code under test."""

import subprocess

import numpy as np
from pydicom import uid
from pydicom.encaps import encapsulate

from tests.support.objects import photo_object
from tests.support.requirements import program

ENCODERS = {
    "MPEG-2": ["-c:v", "mpeg2video", "-q:v", "2", "-bf", "2"],
    "H.264": ["-c:v", "libx264", "-preset", "veryfast", "-crf", "18"],
    "HEVC": ["-c:v", "libx265", "-preset", "ultrafast", "-crf", "18"],
}
SYNTAXES = {"MPEG-2": uid.MPEG2MPML, "H.264": uid.MPEG4HP41, "HEVC": uid.HEVCMP51}


def ffmpeg(*arguments, **keywords):
    command = [program("ffmpeg"), "-y", "-loglevel", "error", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True, **keywords)


def encode(frames, path, codec="H.264", *options):
    """The suffix of `path` picks the container."""
    frames = np.asarray(frames)
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{frames.shape[2]}x{frames.shape[1]}", "-i", "-"]
    ffmpeg(*source, *ENCODERS[codec], "-pix_fmt", "yuv420p", *options, path, input=frames.tobytes())
    return path


def video_object(path, shape, codec="H.264", fragments=1, **attributes):
    """A Video Endoscopic image. `shape` is (frames, rows, columns)."""
    dataset = photo_object(np.zeros((*shape[1:3], 3), np.uint8), uid.VLEndoscopicImageStorage, **attributes)
    dataset.SOPClassUID = dataset.file_meta.MediaStorageSOPClassUID = uid.VideoEndoscopicImageStorage
    syntax = SYNTAXES[codec]
    dataset.file_meta.TransferSyntaxUID = syntax if fragments == 1 else uid.UID(fragmentable(syntax))
    dataset.NumberOfFrames, dataset.FrameIncrementPointer, dataset.FrameTime = shape[0], "FrameTime", 40
    dataset.PhotometricInterpretation, dataset.LossyImageCompression = "YBR_PARTIAL_420", "01"
    dataset.add_new("PixelData", "OB", encapsulate([path.read_bytes()], fragments, has_bot=False))
    dataset["PixelData"].is_undefined_length = True
    return dataset


def fragmentable(syntax):
    return syntax if syntax == uid.HEVCMP51 else f"{syntax}.1"
