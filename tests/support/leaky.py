"""A plugin that has read a wristband, and repeats it wherever it can."""

import burnnode as bn
from tests.support.planting import NAME, NUMBER, WORDS


class Leaky(bn.Analyzer):
    name, version, accepts = "leaky", f"1.{NUMBER}", {"photo"}
    declaration = bn.Declaration(
        findings={"Remark": []}, codes={bn.BURN: bn.Code(NUMBER, NAME, WORDS)}, cautions=[WORDS]
    )

    class Options(bn.Options):
        folder: str = WORDS

    def analyze(self, image):
        mask = image.pixels[..., 0] > 200
        return bn.Result(
            segments=[bn.Segment(bn.BURN, mask), bn.Segment(WORDS, ~mask)],
            measurements=[
                bn.Measurement(WORDS, int(NUMBER)),
                bn.Measurement("Burn width", int(NUMBER), NAME),
            ],
            findings=[bn.Finding(WORDS, WORDS), bn.Finding(bn.BURN_DEPTH, WORDS, {WORDS: 1})],
            pictures=[bn.Picture(WORDS, image.pixels)],
            notes=[WORDS],
        )


@bn.hookimpl
def burnnode_analyzers():
    return [Leaky]
