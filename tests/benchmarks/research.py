"""`train`, `evaluate` and `pull` on drawn photos, with more of them and larger ones."""

import random
from pathlib import Path
from tempfile import TemporaryDirectory

import PIL.Image

from burnnode.demo.synthetic import draw_burn
from tests.benchmarks.measuring import SIZES, STUDY_SIZES, Watch, camera_jpeg, show, study_files
from tests.support.node import burnnode
from tests.support.orthanc import Orthanc

LOADS = [(5, 0.3), (50, 0.3), (5, 12), (5, 50)]  # photos, megapixels. Nothing can be trained on one


def manifest(folder, count, megapixels):
    folder.mkdir()
    for number in range(count):
        photo, mask = draw_burn(*SIZES[megapixels], random.randrange(2**31))
        PIL.Image.fromarray(photo).save(folder / f"{number}.jpg", quality=92)
        PIL.Image.fromarray(mask).save(folder / f"{number}.png")
    rows = "".join(f"{number}.jpg,{number}.png\n" for number in range(count))
    (folder / "manifest.csv").write_text("image,mask\n" + rows)
    return folder / "manifest.csv"


def timed(what, *arguments):
    with Watch() as watch:
        run = burnnode(*arguments)
    assert run.returncode == 0, run.stderr
    show(what, watch)


def main(folder):
    for count, megapixels in LOADS:
        load = f"{count} x {megapixels} MP"
        data = manifest(folder / load, count, megapixels)
        for name in ("tensor", "dense") if count == 5 else ("tensor",):
            timed(f"train {name}, {load}", "train", name, "--data", data, "--out", folder / load / name)
        timed(
            f"evaluate dense, {load}", "evaluate", "dense", "--data", data, "--out", folder / load / "scores"
        )
    with Orthanc() as pacs:
        address = f"{pacs.aet}@127.0.0.1:{pacs.dicom_port}"
        pacs.add_modality("node", "BURNNODE", 11112)
        for megapixels in SIZES:
            jpeg = camera_jpeg(folder, megapixels)
            for count in STUDY_SIZES:
                study, first = study_files(jpeg, count)
                pacs.upload(*study.iterdir())
                query = ["--from", address, "--study", first.StudyInstanceUID, "--out", folder / "pulled"]
                timed(f"pull, {count} x {megapixels} MP (memory with Orthanc's)", "pull", *query)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
