import burnnode as bn


class Redness(bn.Analyzer):
    """Outlines whatever is much redder than it is green."""

    name, version, accepts = "redness", "1.0", {"photo"}

    class Options(bn.Options):
        ratio: float = 1.4

    def analyze(self, image: bn.Image) -> bn.Result:
        rgb = image.pixels.astype(float)
        return bn.Result(segments=[bn.Segment("Red skin", rgb[..., 0] > self.options.ratio * rgb[..., 1])])


@bn.hookimpl
def burnnode_analyzers() -> list[type[bn.Analyzer]]:
    return [Redness]
