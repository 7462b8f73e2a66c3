"""From bytes to an `Image`: codecs, colour, camera files and video."""
