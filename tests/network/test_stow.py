import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from burnnode.config import WebDestination
from burnnode.network.sender import Unreachable
from burnnode.network.stow import post_files
from tests.support.moody import picture
from tests.support.objects import photo_object, save


def post_to_a_server_that_answers(status, folder):
    class Page(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(status)
            self.send_header("Content-Type", "text/html")
            self.send_header("Location", "/sign-in")
            self.end_headers()
            self.wfile.write(b"<p>Please sign in")

    with HTTPServer(("127.0.0.1", 0), Page) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        destination = WebDestination(name="web", url=f"http://127.0.0.1:{server.server_port}")
        return next(post_files(destination, [save(photo_object(picture()), folder / "a.dcm")])).status


@pytest.mark.parametrize("status", [200, 302, 503])
def test_sign_in_page_or_outage_is_no_delivery(tmp_path, status):
    with pytest.raises(Unreachable):
        post_to_a_server_that_answers(status, tmp_path)


@pytest.mark.parametrize(("status", "receipt"), [(409, "refused"), (500, "busy")])
def test_error_about_one_object_holds_up_no_other(tmp_path, status, receipt):
    assert post_to_a_server_that_answers(status, tmp_path) == receipt
