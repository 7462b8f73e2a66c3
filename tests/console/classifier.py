"""A quick plugin that states a depth and outlines nothing."""

import burnnode as bn


class Classifier(bn.Analyzer):
    name, version, accepts = "classifier", "1.0", {"photo"}

    def analyze(self, image):
        return bn.Result(findings=[bn.Finding("Burn depth", "partial-thickness")])

    def summarize(self, results):
        return bn.Summary(findings=results[0].findings)


@bn.hookimpl
def burnnode_analyzers():
    return [Classifier]
