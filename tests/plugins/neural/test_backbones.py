import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.resources import files

import huggingface_hub
import pytest
import safetensors.torch
import timm
import torch

import burnnode as bn
from burnnode_plugins.neural import backbones, weights

NAME = "test_resnet.r160_in1k"


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """An empty cache on a machine without a network. Lists the addresses that were asked for."""
    asked = []

    def refuse(*address, **_):
        asked.append(address)
        raise socket.gaierror("no network")

    huggingface_hub.close_session()  # or a connection from an earlier download would still serve
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr("time.sleep", lambda _: None)  # the hub's client waits between its tries
    return asked


@pytest.fixture
def cached(tmp_path, calls):
    repository = tmp_path / f"models--timm--{NAME}"
    path = repository / "snapshots" / ("0" * 40) / "model.safetensors"
    path.parent.mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(path.parent.name)
    safetensors.torch.save_file(timm.create_model(NAME).state_dict(), path)
    return path


def test_cached_weights_load_without_any_outside_call(cached, calls):
    network = backbones.pretrained(NAME, backbones.checksum_of(NAME), num_classes=3)
    assert torch.equal(network.conv1[0].weight.cpu(), safetensors.torch.load_file(cached)["conv1.0.weight"])
    assert not network.training
    assert calls == []


def test_pinned_commit_is_used_when_the_main_branch_has_moved_on(cached, calls, monkeypatch):
    pinned = cached.parents[1] / ("1" * 40) / cached.name
    pinned.parent.mkdir()
    pinned.write_bytes(b"as pinned")
    monkeypatch.setitem(backbones.PINS, NAME, (pinned.parent.name, "0" * 64))
    assert (backbones.weights_file(NAME), calls) == (pinned, [])


def test_cache_of_the_main_branch_serves_offline_only_with_the_pinned_weights(cached, calls, monkeypatch):
    monkeypatch.setitem(backbones.PINS, NAME, ("1" * 40, backbones.checksum_of(NAME)))
    assert (backbones.weights_file(NAME), calls) == (cached, [])

    cached.write_bytes(b"newer weights")
    with pytest.raises(bn.Unavailable, match="burnnode models fetch"):
        backbones.weights_file(NAME)


@pytest.mark.parametrize("analyzer", ["bam", "dense"])
def test_shipped_model_gets_its_backbone_as_pinned(analyzer):
    name = bn.Model.open(files("burnnode_plugins") / analyzer / "model", analyzer).settings["backbone"]
    assert backbones.checksum_of(name) == backbones.PINS[name][1]


def test_missing_weights_name_the_fetch_command(calls):
    with pytest.raises(bn.Unavailable, match="burnnode models fetch"):
        backbones.pretrained(NAME)


def test_mirror_is_reached_though_its_settings_ask_for_an_endless_wait(tmp_path, monkeypatch):
    weights = b"from the mirror"

    class Mirror(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200)
            for header in {"X-Repo-Commit": "0" * 40, "ETag": "a", "Content-Length": len(weights)}.items():
                self.send_header(*header)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(weights)

    with HTTPServer(("127.0.0.1", 0), Mirror) as mirror:
        threading.Thread(target=mirror.serve_forever, daemon=True).start()
        settings, url = huggingface_hub.constants, f"http://127.0.0.1:{mirror.server_port}"
        template = settings.HUGGINGFACE_CO_URL_TEMPLATE.replace(settings.ENDPOINT, url)
        monkeypatch.setattr(settings, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(settings, "ENDPOINT", url)
        monkeypatch.setattr(settings, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(settings, "HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
        assert backbones.weights_file(NAME).read_bytes() == weights
        mirror.shutdown()


def test_damaged_weights_are_refused(cached):
    cached.write_bytes(cached.read_bytes()[:1000])
    with pytest.raises(bn.Unavailable, match="damaged"):
        backbones.pretrained(NAME)


def test_weights_other_than_those_trained_on_are_refused(cached):
    with pytest.raises(bn.Unavailable, match="not those that this model was trained on"):
        backbones.pretrained(NAME, "0" * 64)


@pytest.mark.parametrize("name", ["no_such_network", "resnet18.no_such_tag", "resnet32ts.untrained"])
def test_a_name_without_published_weights_is_refused(name, calls):
    with pytest.raises(bn.Unavailable, match="no pretrained weights named"):
        backbones.pretrained(name)


def test_half_precision_keeps_values_too_large_for_it():
    saved, restored = torch.nn.BatchNorm1d(2), torch.nn.BatchNorm1d(2)
    saved.running_var.fill_(1e6)
    weights.restore(restored, weights.to_arrays(saved))
    assert torch.equal(restored.running_var, saved.running_var)


def test_arrays_that_leave_a_weight_random_are_refused():
    with pytest.raises(bn.Unavailable, match="do not fit"):
        weights.restore(torch.nn.Linear(2, 2), weights.to_arrays(torch.nn.Linear(2, 2, bias=False)))
