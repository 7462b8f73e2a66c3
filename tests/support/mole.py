"""A quick plugin for another subject than burns, which declares all that it can."""

import burnnode as bn


class Mole(bn.Analyzer):
    """Outlines what is black."""

    name, version, accepts = "mole", "3.1", {"photo"}
    declaration = bn.Declaration(
        segments=["Mole"],
        findings={"Border": ["even", "uneven"]},
        codes={
            "Mole": bn.Code("M1", "99TEST", "Pigmented spot"),
            "uneven": bn.Code("B2", "99TEST", "Uneven edge"),
        },
        cautions=["A photo cannot replace dermoscopy."],
    )

    def analyze(self, image):
        black = image.pixels.max(axis=2) == 0
        return bn.Result(
            [bn.Segment("Mole", black)], findings=[bn.Finding("Border", "even")] if black.any() else []
        )


@bn.hookimpl
def burnnode_analyzers():
    return [Mole]
