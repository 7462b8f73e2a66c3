"""How large an image may be. Each reader checks before it sets memory aside."""

from burnnode.dicom.header import UnreadableImage

MAX_PIXELS = 128_000_000
MAX_FRAMES = 100_000


def require_size(rows: int, columns: int) -> None:
    if not rows or not columns:
        raise UnreadableImage("the image states no size; export it again")
    if rows * columns > MAX_PIXELS or max(rows, columns) > 0xFFFF:
        raise UnreadableImage(
            f"the image is {columns}x{rows}, past the limit of {MAX_PIXELS // 10**6} megapixels "
            "and 65,535 a side; export it smaller"
        )
