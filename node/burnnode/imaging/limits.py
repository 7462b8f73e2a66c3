"""How large an image may be. Each reader checks before it sets memory aside."""

from burnnode.dicom.unreadable import UnreadableImage

MAX_PIXELS = 128_000_000
MAX_HALVED_PIXELS = 256_000_000  # of a JPEG file, which can be decoded at half its size
MAX_FRAMES = 100_000
MAX_VIDEO_FRAMES = 1_000_000
MAX_VIDEO_FILE_BYTES = (1 << 32) - 2  # what one fragment of pixel data holds
MAX_SAMPLED_FRAMES = 64


def evenly_spread(count: int) -> list[int]:
    """The indices of the frames to read: all of them, or `MAX_SAMPLED_FRAMES` from the first to the last."""
    taken = min(count, MAX_SAMPLED_FRAMES)
    return [round(step * (count - 1) / max(1, taken - 1)) for step in range(taken)]


def require_size(rows: int, columns: int) -> None:
    if not rows or not columns:
        raise UnreadableImage("the image states no size; export it again")
    if rows * columns > MAX_PIXELS or max(rows, columns) > 0xFFFF:
        raise UnreadableImage(
            f"the image is {columns}x{rows}, past the limit of {MAX_PIXELS // 10**6} megapixels "
            "and 65,535 a side; export it smaller"
        )
