"""JPEG 2000 code streams (ITU-T T.800 annex A), high-throughput ones included."""

import struct
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

from burnnode.dicom.unreadable import UnreadableImage

START = b"\xff\x4f\xff\x51"
CODING_STYLE = b"\xff\x52"


class Jpeg2000:
    def __init__(self, data: bytes) -> None:
        self._stream = data[data.index(START) :]  # some senders wrap it in a JP2 file
        right, bottom, left, top, self.channels, depth = struct.unpack_from(">8x4L16xHB", self._stream)
        self.rows, self.columns, self.bits = bottom - top, right - left, depth + 1
        self._subsampled = self.channels == 3 and self._stream[46:48] != b"\1\1"

    @property
    def decodes_to_rgb(self) -> bool:
        """Whether the stream states a colour transform, which decoding undoes."""
        position = 2
        while not self._stream.startswith(CODING_STYLE, position):
            position += 2 + struct.unpack_from(">H", self._stream, position + 2)[0]
        return self._subsampled or bool(self._stream[position + 8])

    def decode(self) -> NDArray[Any]:
        if self._subsampled:  # OpenCV cannot read it, and Pillow keeps only 8 bits of a colour sample
            self.bits = 8
            return np.array(Jpeg2KImageFile(BytesIO(self._stream)))
        import cv2

        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # it warns of every valid stream
        samples = cv2.imdecode(np.frombuffer(self._stream, np.uint8), cv2.IMREAD_UNCHANGED)
        if samples is None:
            raise UnreadableImage("the JPEG 2000 stream is damaged or cut short; export it again")
        return cv2.cvtColor(samples, cv2.COLOR_BGR2RGB) if self.channels == 3 else samples
