import csv
import json
from contextlib import suppress

import numpy as np
import pytest
import timm
import torch
import torchvision

import burnnode as bn
from burnnode.imaging.photo import read_photo
from burnnode_plugins.inhalation import Inhalation, encoders, field, grading, views
from burnnode_plugins.neural import backbones, hardware
from tests.support.airway import injured, on_screen, real_frames, write_manifest
from tests.support.outlines import loaded
from tests.support.requirements import real_data

DEPTHS = {"superficial": 1, "partial-thickness": 2, "full-thickness": 3}
TINY = "test_resnet"  # timm's, for tests


def graded(analyzer, pixels):
    return analyzer.analyze(bn.Image(pixels, "bronchoscopy"))


@pytest.fixture(scope="module")
def grader(model):
    return loaded(Inhalation, model=model)


@pytest.fixture
def tiny_weights(backbone, monkeypatch):
    """Seeded weights stand in for published ones."""
    published = backbones.pretrained

    def seeded(name, **arguments):
        if name != TINY:
            return published(name, **arguments)
        with torch.random.fork_rng():
            torch.manual_seed(0)
            return timm.create_model(name, **arguments)

    monkeypatch.setattr(backbones, "pretrained", seeded)


@pytest.fixture
def train(command, tmp_path):
    def run(data, **options):
        words = [f"--option={key}={value}" for key, value in options.items()]
        return command("train", "inhalation", "--data", data, "--out", tmp_path / "model", *words)

    return run


@pytest.mark.parametrize("degree", [1, 3, 6])
def test_unseen_frame_gets_its_degree_whatever_surrounds_it(grader, degree):
    frame = injured(real_frames()[44 + degree], degree)
    for pixels in frame, on_screen(frame, "circle", text="Degree 5")[0], on_screen(frame, "octagon", 16)[0]:
        [found] = graded(grader, pixels).findings
        assert (found.name, found.value) == ("Inhalation injury grade", str(degree))
        assert list(found.scores) == ["1", "3", "6"]


def test_attention_lies_on_the_injured_half(grader):
    frame = real_frames()[51].copy()
    frame[:, 256:] = injured(frame, 6)[:, 256:]
    enhanced, attention = (picture.pixels.astype(int) for picture in graded(grader, frame).pictures)
    paint = np.abs(attention - enhanced)
    assert paint[:, 256:].sum() > 4 * paint[:, :256].sum()


def test_ais_labels_are_never_taken_for_degrees(model, train, command, tiny_weights, tmp_path):
    data = write_manifest(tmp_path / "data", [0, 12], [1, 3])
    data.write_text(data.read_text().replace(".jpg,", ".jpg,AIS "))

    assert train(data, backbone=TINY, views=1).exit_code == 0
    assert json.loads((tmp_path / "model/model.json").read_text())["settings"]["scale"] == "ais"
    refused = command("evaluate", "inhalation", "--data", data, "--option", f"model={model}")
    assert (refused.exit_code, "cannot be converted" in " ".join(refused.output.split())) == (1, True)


def test_model_states_its_scale_and_is_refused_for_the_other(model):
    assert json.loads((model / "model.json").read_text())["settings"]["scale"] == "degrees"
    with pytest.raises(bn.Unavailable, match="has the scale degrees, not ais"):
        loaded(Inhalation, model=model, scale="AIS")


def test_trainer_learns_the_real_ordered_labels_of_burn_depth(backbone, train, tmp_path):
    folder = real_data("burn-depth")
    with (folder / "manifest.csv").open() as source, (tmp_path / "depth.csv").open("w") as target:
        rows = [[folder / it["image"], DEPTHS[it["label"]], it["patient"]] for it in csv.DictReader(source)]
        csv.writer(target).writerows([["image", "label", "patient"], *rows[::4]])
    assert train(tmp_path / "depth.csv", views=1).exit_code == 0
    scores = bn.Model.open(tmp_path / "model", "inhalation").settings["left_out"]
    assert scores["images"] > 100
    assert scores["accuracy"] > 0.58
    assert scores["within_one"] > 0.92

    analyzer = loaded(
        Inhalation, model=tmp_path / "model"
    )  # its airway check must follow its training images
    notes = []
    for image, _, _ in rows[1::44]:
        with suppress(bn.CannotAnalyze):
            notes += graded(analyzer, read_photo(image)).notes
    assert notes.count(grading.SET_ASIDE) < len(notes) / 4


@pytest.mark.parametrize(
    "options",
    [
        {"backbone": TINY, "variant": "paper", "learning_rate": 0.3, "epochs": 12},
        {"backbone": "CNN-25", "epochs": 3, "drop_period": 2, "learning_rate": 0.003},
        {"backbone": TINY, "fine_tune": True, "learning_rate": 0.05, "epochs": 8},
    ],
)
def test_papers_recipe_gives_a_model_that_ranks_unseen_frames(
    tiny_weights, monkeypatch, train, tmp_path, options
):
    monkeypatch.setattr(encoders.Encoder, "side", 64)
    data = write_manifest(tmp_path / "data", range(0, 36, 6), [1, 4])
    assert train(data, scale="ais", views=2, **options).exit_code == 0
    analyzer = loaded(Inhalation, model=tmp_path / "model")
    mild, severe = (graded(analyzer, injured(real_frames()[50], it)).findings[0].scores for it in (1, 4))
    assert severe["4"] > mild["4"]


def test_model_says_when_it_had_too_few_patients_and_refuses_other_weights(
    tiny_weights, monkeypatch, train, tmp_path
):
    trained = train(write_manifest(tmp_path / "data", [0, 1, 2], [2, 5]), backbone=TINY, views=1)
    assert "Grade 2 has one patient: too few to score" in trained.output
    analyzer = loaded(Inhalation, model=tmp_path / "model")
    notes = " ".join(analyzer.summarize([graded(analyzer, real_frames()[50])]).notes)
    assert "too few patients" in notes
    assert "no image of grade 1, 3, 4, 6" in notes
    monkeypatch.setattr(backbones, "pretrained", timm.create_model)
    with pytest.raises(bn.Unavailable, match="not those that this model was trained on"):
        loaded(Inhalation, model=tmp_path / "model")


def test_model_that_trained_its_own_network_keeps_it_when_it_is_the_start(backbone, command, train, tmp_path):
    data = write_manifest(tmp_path / "data", [0, 6, 12], [1, 4])
    assert train(data, backbone="cnn25", scale="ais", views=1, epochs=1).exit_code == 0
    start = bn.Model.open(tmp_path / "model", "inhalation")
    words = ["--data", data, "--from", tmp_path / "model", "--out", tmp_path / "new", "--option", "views=1"]
    assert command("train", "inhalation", *words).exit_code == 0

    new = loaded(Inhalation, model=tmp_path / "new").model
    assert (new.settings["scale"], new.settings["backbone"]) == ("ais", "cnn25")
    assert np.array_equal(new.arrays["network.0.weight"], start.arrays["network.0.weight"])
    refused = command("train", "inhalation", *words, "--option", "scale=degrees")
    assert (refused.exit_code, "means scale=ais, not degrees" in refused.output) == (1, True)


def test_patient_marked_val_is_never_learnt_from(tiny_weights, train, tmp_path):
    data = write_manifest(tmp_path / "data", [0, 6, 12], [1, 6])
    data.write_text(data.read_text().replace("patient", "patient,split").replace("1,p2", "1,p2,val"))
    assert train(data, backbone=TINY, views=1).exit_code == 0
    settings = bn.Model.open(tmp_path / "model", "inhalation").settings
    assert (settings["images"], settings["patients"]) == (4, 2)


@pytest.mark.parametrize(
    ("degrees", "options", "cause"),
    [([2], {}, "at least two grades"), ([1, 2], {"backbone": "resnet19"}, "no network is named")],
)
def test_impossible_training_is_refused(train, tmp_path, degrees, options, cause):
    refused = train(write_manifest(tmp_path / "data", [0, 6], degrees), **options)
    assert (refused.exit_code, cause in refused.output) == (1, True)


@pytest.mark.parametrize(
    ("name", "features"),
    [
        ("vgg16", 4096),
        ("vgg19", 4096),
        ("squeezenet", 512),
        ("resnet18", 512),
        ("resnet50", 2048),
        ("googlenet", 1024),
        ("cnn13", 32 * 56 * 56),
        ("cnn25", 32 * 7 * 7),
        ("swin_tiny_patch4_window7_224", 768),
        ("deit_tiny_distilled_patch16_224", 192),
        ("vit_tiny_patch16_224", 4 * 192),
    ],
)
def test_each_network_describes_a_field(monkeypatch, name, features):
    monkeypatch.setattr(hardware, "device", lambda: torch.device("meta"))
    with torch.device("meta"):
        encoder = encoders.build(name, pretrained=False)
    seen = views.resized(field.Field(np.zeros((9, 9, 3), np.uint8), np.ones((9, 9), bool)), encoder.side)
    assert encoder([seen]).shape == (1, features)


@pytest.mark.parametrize("name", encoders.TORCHVISION_NAMES)
def test_torchvisions_weights_give_the_features_of_its_own_network(monkeypatch, name):
    extras = {"init_weights": False, "transform_input": True} if name == "googlenet" else {}
    published = torchvision.models.get_model(encoders.TORCHVISION_NAMES[name], **extras).eval()
    monkeypatch.setattr(
        torchvision.models.WeightsEnum, "get_state_dict", lambda *_, **__: published.state_dict()
    )
    outputs = []
    last = published.inception5b if extras else published.features
    last.register_forward_hook(lambda _, __, output: outputs.append(output))
    seen = views.resized(field.crop(real_frames()[0]), 64)
    scaled = torchvision.transforms.Normalize(timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD)
    published(scaled(torch.from_numpy(seen.pixels).permute(2, 0, 1)[None] / 255))
    assert torch.allclose(encoders.build(name).maps([seen]).cpu(), outputs[0], atol=1e-5)
