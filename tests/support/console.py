"""A node's console, used through plain HTTP."""

import io
import json
import re
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from types import SimpleNamespace

import PIL.Image
import requests
from pydicom import dcmread
from sqlalchemy import select

from burnnode.config import Config, ConsoleSettings, NodeSettings
from burnnode.console.context import Console
from burnnode.console.server import serving
from burnnode.dicom.seg import read_masks
from burnnode.store.database import Store
from burnnode.store.tables import Image, Revision
from tests.support import plugins
from tests.support.node import Node
from tests.support.objects import photo_object
from tests.support.waiting import wait_until

PASSWORD = "a few plain words"
REVIEWER = "Test Reviewer"
DAB = {"tool": "brush", "label": "Burn", "radius": 4, "points": [[50, 40]]}
ERASE_ALL = {"tool": "eraser", "label": "Burn", "radius": 99, "points": [[9, 9]]}


def console_node(folder, **tables):
    node = Node(folder, **tables)
    node.environment["PYTHONPATH"] = plugins.install(
        folder / "console-site",
        moody="tests.support.moody",
        mole="tests.support.mole",
        patchwork="tests.support.patchwork",
        hesitant="tests.console.hesitant",
        classifier="tests.console.classifier",
    )
    return node


@contextmanager
def bare_console(folder, listening=True, min_free_mb=0, **settings):
    """A console with no analyzers behind it."""
    node = NodeSettings(data_dir=folder / "data", min_free_mb=min_free_mb)
    config = Config(node=node, console=ConsoleSettings(port=0, **settings))
    with (
        Store(node) as store,
        serving(
            Console(config, store, SimpleNamespace(listings={}), None, None, lambda: None, lambda: listening)
        ) as links,
        Client(links.home) as client,
    ):
        yield client, links.first_run.partition("=")[2], store


def first_run_link(node):
    return re.search(r"http\S+/first-run\S+", node.log)[0]


def signed_in(node):
    """A client of a new node, with its first account."""
    home, token = first_run_link(node).split("/first-run?token=")
    client = Client(home)
    assert client.submit(
        "/first-run", token=token, username="reviewer", full_name=REVIEWER, password=PASSWORD
    ).ok
    return client


def calibrated(millimetres):
    return {"PixelSpacing": [millimetres] * 2, "PixelSpacingCalibrationType": "FIDUCIAL"}


def png(pixels):
    PIL.Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@dataclass
class Case:
    source: object
    study: int
    image: int
    revision: int


def analyzed(node, pixels, called="BURNNODE", states=("delivered",), **attributes):
    """Push a photo, by default of a new patient, and wait until its results are out."""
    source = photo_object(pixels, **{"PatientID": f"TEST-{uuid.uuid4().hex[:8]}"} | attributes)
    assert node.push(source, called=called) == [0]
    return case_of(node, source, *states)


def case_of(node, source, *states):
    """The newest analyzer's result on the photo, once its study is in one of the states."""
    node.wait_for(source, *states or ["delivered"])
    with node.store() as store, store.reading() as session:
        of_source = select(Revision).join(Revision.version).filter_by(sop_instance_uid=source.SOPInstanceUID)
        newest = session.scalar(of_source.where(Revision.reviewer.is_(None)).order_by(Revision.id.desc()))
        return Case(source, session.get(Image, newest.image_id).study_id, newest.image_id, newest.id)


def analyzed_again(node, client, case, analyzer):
    """The same photo's case in another analyzer."""
    assert client.submit(f"/images/{case.image}/analyze", analyzer=analyzer).ok
    return case_of(node, case.source)


class Client(requests.Session):
    """Takes paths, and sends the CSRF token with each form once it is signed in."""

    def __init__(self, home):
        super().__init__()
        self.home, self.csrf, self.trust_env = home.rstrip("/"), None, False

    def request(self, method, url, **arguments):
        return super().request(method, self.home + url, timeout=120, **arguments)

    def submit(self, path, files=None, **fields):
        response = self.post(path, data={"csrf": self.csrf} | fields, files=files)
        if token := re.search(r'name="csrf" content="(\w+)"', response.text):
            self.csrf = token[1]
        return response

    def sign_in(self, username="reviewer", password=PASSWORD, **fields):
        return self.submit("/sign-in", username=username, password=password, **fields)

    def sign_off(self, case, after=None, frame=None, afresh=False, **edits):
        body = {"edits": edits, "after": after}
        path = f"/revisions/{case.revision}/review"
        return self.post(
            path, params={"frame": frame, "afresh": afresh}, json=body, headers={"X-CSRF-Token": self.csrf}
        )

    def editor_setup(self, case):
        return json.loads(
            re.search("data-setup='(.*?)'", self.get(f"/revisions/{case.revision}/review").text)[1]
        )

    def last_review(self, case):
        """The id that the editor would send as `after`."""
        return self.editor_setup(case)["after"]

    def form_action(self, study, name, **query):
        return re.search(rf'action="(\S+/{name})"', self.get(f"/studies/{study}", params=query).text)[1]

    def settled_page(self, study, **query):
        """The study's page, once nothing is under way in it."""
        return wait_until(
            lambda: "data-busy" not in (page := self.get(f"/studies/{study}", params=query).text) and page
        )

    def listed(self, **query):
        return {int(it) for it in re.findall(r'href="/studies/(\d+)"', self.get("/", params=query).text)}

    def signed_masks(self, case):
        """By label, those of the review that stands."""
        card = re.search(
            "pill signed.*?</article>", self.settled_page(case.study).partition('class="results"')[2], re.S
        )[0]
        paths = re.findall(r'href="(/files/\d+)" download>seg[\d-]*.dcm<', card)
        return {
            label: mask
            for it in paths
            for label, mask in read_masks(io.BytesIO(self.get(it).content)).items()
        }

    def downloads(self, case, name, frame=None):
        """The DICOM files of that name on the study's page; a review's comes before the analyzer's."""
        page = self.settled_page(case.study, frame=frame)
        paths = re.findall(rf'href="(/files/\d+)" download>[\w-]*{name}<', page)
        return [dcmread(io.BytesIO(self.get(path).content)) for path in paths]
