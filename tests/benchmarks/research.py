"""`train`, `evaluate` and `pull` on drawn photos, with more of them and larger ones."""

import random
from pathlib import Path
from tempfile import TemporaryDirectory

import PIL.Image

from burnnode.demo.synthetic import draw_burn
from tests.benchmarks.measuring import SIZES, STUDY_SIZES, Watch, camera_jpeg, show, study_of_jpegs
from tests.support.node import burnnode
from tests.support.orthanc import Orthanc

FEW = 5  # stands in for one photo in training, where `tensor` needs several patients


def draw_examples(folder, count, megapixels):
    folder.mkdir()
    for number in range(count):
        photo, mask = draw_burn(*SIZES[megapixels], random.randrange(2**31))
        PIL.Image.fromarray(photo).save(folder / f"{number}.jpg", quality=92)
        PIL.Image.fromarray(mask).save(folder / f"{number}.png")


def manifest(folder, count):
    path = folder / f"{count}.csv"
    path.write_text("image,mask\n" + "".join(f"{number}.jpg,{number}.png\n" for number in range(count)))
    return path


def timed(what, *arguments):
    with Watch() as watch:
        run = burnnode(*arguments)
    assert run.returncode == 0, run.stderr
    show(what, watch)


def train_and_evaluate(folder, megapixels):
    draw_examples(folder, max(STUDY_SIZES), megapixels)
    for command, name, counts in [
        ("train", "tensor", (FEW, max(STUDY_SIZES))),
        ("train", "dense", (FEW, max(STUDY_SIZES))),
        ("evaluate", "dense", STUDY_SIZES),
    ]:
        for count in counts:
            what = f"{command} {name}, {count} x {megapixels} MP"
            timed(what, command, name, "--data", manifest(folder, count), "--out", folder / what)


def pull(folder):
    with Orthanc() as pacs:
        address = f"{pacs.aet}@127.0.0.1:{pacs.dicom_port}"
        pacs.add_modality("node", "BURNNODE", 11112)
        for megapixels in SIZES:
            jpeg = camera_jpeg(folder, megapixels)
            for count in STUDY_SIZES:
                study, first = study_of_jpegs([jpeg] * count)
                pacs.upload(*study.iterdir())
                query = ["--from", address, "--study", first.StudyInstanceUID, "--out", folder / "pulled"]
                timed(f"pull, {count} x {megapixels} MP (memory with Orthanc's)", "pull", *query)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        for size in SIZES:
            train_and_evaluate(Path(scratch, str(size)), size)
        pull(Path(scratch))
