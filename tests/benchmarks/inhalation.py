"""Train on 126 stand-in images, and grade 54 of other patients. Arguments: a folder, then KEY=VALUE."""

import sys
import time
from pathlib import Path

import numpy as np

import burnnode as bn
from burnnode.cli.arguments import parse_options
from burnnode.cli.terminal import TerminalProgress
from burnnode.research.metrics import calibration_error
from burnnode.research.training import train_model
from burnnode_plugins.inhalation import Inhalation
from tests.support.airway import injured, on_screen, real_frames, write_manifest

DEGREES = range(1, 7)


def main(folder, *options):
    data, model = write_manifest(Path(folder, "data"), range(0, 42, 2), DEGREES), Path(folder, "model")
    started = time.process_time()
    train_model(Inhalation, [data], model, parse_options(list(options)), 0, TerminalProgress())
    print(f"training: {time.process_time() - started:.0f} CPU s")

    analyzer = Inhalation(Inhalation.Options(model=model))
    analyzer.load()
    cases = [(index, degree) for index in range(42, 60, 2) for degree in DEGREES]
    screens = [on_screen(injured(real_frames()[index], degree, index))[0] for index, degree in cases]
    started = time.process_time()
    findings = [analyzer.analyze(bn.Image(screen, "bronchoscopy")).findings[0] for screen in screens]
    print(f"a frame: {(time.process_time() - started) / len(cases):.2f} CPU s")
    scores = np.array([list(finding.scores.values()) for finding in findings])
    truth = np.array([degree - 1 for _, degree in cases])
    misses = np.abs(scores.argmax(axis=1) - truth)
    print(f"right: {np.mean(misses == 0):.2f}, within one: {np.mean(misses <= 1):.2f}")
    print(f"calibration error: {calibration_error(truth, scores):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
