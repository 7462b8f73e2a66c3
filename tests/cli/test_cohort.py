"""The path of docs/cohorts.md, with real photos and no file edited on the way."""

import csv
import re
import shutil

from sqlalchemy import select

from burnnode.store.tables import Revision
from tests.support.console import DAB, Case, console_node, signed_in
from tests.support.node import burnnode
from tests.support.requirements import real_data
from tests.support.waiting import wait_until

PATIENTS = 4


def test_folder_and_case_list_become_a_table_a_model_and_a_comparison(tmp_path, pacs):
    data, photos = real_data("burn-masks"), tmp_path / "photos"
    photos.mkdir()
    with (data / "manifest.csv").open() as file:  # the shipped model has learnt from the others
        unseen = {it["patient"]: it["image"] for it in csv.DictReader(file) if it["split"] == "val"}
    rows = ["File name;Patient;Date;Site;Days to heal"]
    for number, image in enumerate(list(unseen.values())[:PATIENTS]):
        shutil.copy(data / image, photos / f"burn {number}.png")
        rows.append(f"burn {number}.png;P{number};1{number + 3}/04/2021;Forearm;{number + 10}")
    (cases := tmp_path / "cases.csv").write_text("\n".join(rows))
    settings = {"burn_analyzers": ["tensor"]}

    with (
        console_node(tmp_path, node=settings, destinations=[pacs.destination]) as node,
        signed_in(node) as client,
    ):
        run = node.command("import", photos, "--manifest", cases, "--cohort", "pilot")
        assert (run.returncode, "Cohort pilot: 4 added." in run.stdout) == (0, True), run.stderr
        with node.store() as store, store.reading() as session:
            wait_until(lambda: len(session.scalars(select(Revision.id)).all()) == PATIENTS, 120)
        assert (client.listed(), client.listed(cohort=1, q="burn 2.png")) == (set(), {3})
        assert "burn 2.png" in client.get("/studies/3").text
        for revision in range(1, PATIENTS + 1):
            assert client.sign_off(Case(None, None, None, revision), steps=[DAB], wound_label="Burn").ok
        assert node.command("export", "--cohort", "pilot", "--out", tmp_path / "pilot").returncode == 0

    with (tmp_path / "pilot/results.csv").open(encoding="utf-8-sig") as file:
        results = [(it["File name"], it["Days to heal"], it["reviewed"]) for it in csv.DictReader(file)]
    assert results == [(f"burn {number}.png", str(number + 10), "1") for number in range(PATIENTS)]
    run = burnnode("train", "tensor", "--from", "shipped", "--data", "pilot", "--out", "model", cwd=tmp_path)
    assert "Training on 3 images of 3 patients" in run.stderr
    assert re.search(r"Against the starting model .*\n  Dice .*\d", run.stdout), run.stdout + run.stderr
