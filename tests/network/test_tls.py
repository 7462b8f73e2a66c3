"""DICOM TLS both ways, with client certificates, against DCMTK."""

import socket
import subprocess

import pytest
import trustme

from burnnode.config import Peer, Tls
from burnnode.network.receipts import Unreachable
from burnnode.network.sender import echo
from tests.support.moody import picture
from tests.support.node import Node
from tests.support.objects import photo_object, save
from tests.support.requirements import program
from tests.support.storescp import storescp


def credentials(folder, name, issuer, trusted, host="127.0.0.1"):
    files = {part: str(folder / f"{name}-{part}.pem") for part in ("ca", "certificate", "key")}
    issued = issuer.issue_cert(host, key_type=trustme.KeyType.RSA)
    trusted.cert_pem.write_to_path(files["ca"])
    issued.cert_chain_pems[0].write_to_path(files["certificate"])
    issued.private_key_pem.write_to_path(files["key"])
    return files


def dcmtk_options(files):
    return ["--enable-tls", files["key"], files["certificate"], "--add-cert-file", files["ca"]]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, hospital, stranger = tmp_path_factory.mktemp("tls"), trustme.CA(), trustme.CA()
    keys = {
        "node": credentials(folder, "node", hospital, hospital),
        "pacs": credentials(folder, "pacs", hospital, hospital),
        "stranger": credentials(folder, "stranger", stranger, hospital),
        "wary": credentials(folder, "wary", hospital, stranger),
    }
    with storescp(folder / "received", *dcmtk_options(keys["pacs"])) as pacs:
        destination = pacs.model_dump(exclude_none=True) | {"name": "pacs", "tls": keys["node"]}
        with Node(folder, {"tls": keys["node"]}, destinations=[destination]) as node:
            yield node, pacs, keys


def storescu(node, path, *options):
    command = [program("storescu"), *options, "-aec", "BURNNODE", "127.0.0.1", str(node.port), path]
    return subprocess.run(command, capture_output=True).returncode


def test_photo_comes_and_results_go_over_tls_while_a_handshake_stalls(site, tmp_path):
    node, _, keys = site
    source = photo_object(picture())
    with socket.create_connection(("127.0.0.1", node.port)):
        assert storescu(node, save(source, tmp_path / "a.dcm"), *dcmtk_options(keys["pacs"])) == 0
    node.wait_for(source, "delivered")
    assert len(list((node.folder / "received").iterdir())) == 4


def test_sender_without_a_trusted_certificate_is_turned_away(site, tmp_path):
    node, _, keys = site
    path = save(photo_object(picture()), tmp_path / "a.dcm")
    assert storescu(node, path) != 0
    assert storescu(node, path, "--anonymous-tls", "--add-cert-file", keys["pacs"]["ca"]) != 0
    assert storescu(node, path, *dcmtk_options(keys["stranger"])) != 0


@pytest.mark.parametrize(("keys_name", "host"), [("wary", "127.0.0.1"), ("node", "localhost")])
def test_destination_with_an_untrusted_or_misnamed_certificate_gets_nothing(site, keys_name, host):
    _, pacs, keys = site
    with pytest.raises(Unreachable, match="certificates"):
        echo(Peer(ae_title="PACS", host=host, port=pacs.port, tls=Tls(**keys[keys_name])), "BURNNODE")
