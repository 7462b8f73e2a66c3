import json
import ssl
import threading
import tracemalloc
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import trustme

from burnnode.config import WebDestination
from burnnode.network.receipts import Unreachable
from burnnode.network.stow import post_files
from tests.support.moody import picture
from tests.support.objects import photo_object, save

JSON, XML, HTML = "application/dicom+json; charset=utf-8", "application/dicom+xml", "text/html"
STORED = json.dumps({"00081199": {"vr": "SQ", "Value": [{"00081155": {"vr": "UI", "Value": ["1.2"]}}]}})


def failed(reason):
    return json.dumps({"00081198": {"vr": "SQ", "Value": [{"00081197": {"vr": "US", "Value": [reason]}}]}})


def failed_in_xml(reason):
    inner = f'<DicomAttribute tag="00081197" vr="US"><Value number="1">{reason}</Value></DicomAttribute>'
    outer = f'<DicomAttribute tag="00081198" vr="SQ"><Item number="1">{inner}</Item></DicomAttribute>'
    return f'<NativeDicomModel xmlns="http://dicom.nema.org/PS3.19/models/NativeDICOM">{outer}</NativeDicomModel>'


@contextmanager
def archive(*answers, tls=None, search=200):
    """Gives each (status, content type, body) in turn. At None, it hangs up. `search` answers each GET."""
    answers = iter(answers)

    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(search)
            self.end_headers()

        def do_POST(self):
            left = int(self.headers["Content-Length"])
            if left > 50 << 20:  # as a proxy does with what is too large
                return
            while left:
                left -= len(self.rfile.read(min(left, 1 << 16)))
            if answer := next(answers):
                self.send_response(answer[0])
                self.send_header("Content-Type", answer[1])
                self.send_header("Location", "/sign-in")
                self.end_headers()
                self.wfile.write(answer[2].encode())

    with HTTPServer(("127.0.0.1", 0), Page) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield WebDestination(name="web", url=f"http{'s' * bool(tls)}://127.0.0.1:{server.server_port}")
        finally:
            server.shutdown()


@pytest.fixture
def photo(tmp_path):
    return save(photo_object(picture()), tmp_path / "a.dcm")


@pytest.mark.parametrize("status", [200, 302, 401, 503])
def test_sign_in_page_or_outage_is_no_delivery(photo, status):
    with archive((status, HTML, "<p>Please sign in")) as web, pytest.raises(Unreachable):
        list(post_files(web, [photo]))


@pytest.mark.parametrize(
    ("answer", "receipt"),
    [
        ((200, JSON, STORED), "delivered"),
        ((200, HTML, ""), "delivered"),
        ((409, JSON, failed(0x0111)), "delivered"),
        ((409, JSON, failed(0xA700)), "busy"),
        ((202, XML, failed_in_xml(0xA700)), "busy"),
        ((200, JSON, failed(0xC000)), "refused"),
        ((409, HTML, "<p>No"), "refused"),
        ((500, JSON, "{not JSON"), "busy"),
        ((504, HTML, "<p>Gateway Timeout"), "busy"),
        (None, "busy"),
    ],
)
def test_answer_about_one_object_holds_up_no_other(photo, answer, receipt):
    with archive(answer, (200, JSON, STORED)) as web:
        assert [it.status for it in post_files(web, [photo, photo])] == [receipt, "delivered"]


def test_file_goes_as_it_is_and_is_not_held_in_memory(photo, tmp_path):
    with photo.open("ab") as file:
        file.truncate(40 << 20)  # trailing zeros, which pydicom cannot write again
    with archive((200, JSON, STORED)) as web:
        tracemalloc.start()
        receipts = [it.status for it in post_files(web, [tmp_path / "missing", photo])]
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert (receipts, peak < 5 << 20) == (["busy", "delivered"], True)


@pytest.fixture
def tls(tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "system.pem")
    return tls


def test_systems_certificate_authorities_are_trusted_and_no_others(photo, tmp_path, tls, monkeypatch):
    with archive((200, JSON, STORED), tls=tls) as web:
        with pytest.raises(Unreachable, match="SSLError"):
            list(post_files(web, [photo]))
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "system.pem"))
        assert next(post_files(web, [photo])).status == "delivered"


def test_gateway_whose_archive_is_down_is_an_outage(photo):
    with archive((502, HTML, ""), search=502) as web, pytest.raises(Unreachable, match="502"):
        list(post_files(web, [photo, photo]))


def test_hanging_up_on_a_large_object_over_tls_holds_up_no_other(photo, tmp_path, tls, monkeypatch):
    with (tmp_path / "large.dcm").open("wb") as large:
        large.truncate(60 << 20)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "system.pem"))
    with archive((200, JSON, STORED), tls=tls) as web:
        assert [it.status for it in post_files(web, [tmp_path / "large.dcm", photo])] == ["busy", "delivered"]
