"""Random sequences of changes, after which the PACS, the pages and the export must agree with a model.

For a longer run, set BURNNODE_MODEL_EXAMPLES. A failure prints its steps, and the same steps come again.
"""

import io
import itertools
import os
import re
from collections import Counter
from types import SimpleNamespace

import highdicom as hd
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)
from pydicom import dcmread
from pydicom.sr.codedict import codes
from pydicom.uid import generate_uid

from burnnode.config import Retention
from burnnode.records.erasure import Request, erase
from burnnode.records.retention import remove_expired
from tests.support import agreement, readings
from tests.support.console import ERASE_ALL
from tests.support.record_model import COLUMNS, LINE, ROWS, Header, Photo, Place, name_of
from tests.support.stepped_node import PUBLISHING, STAGES, SteppedNode

EXAMPLES = int(os.environ.get("BURNNODE_MODEL_EXAMPLES", 6))
STEPS = 25
MAX_PHOTOS = 4
MAX_REPEATS = 3  # of a step in one sequence; Hypothesis would dwell on a few

PATIENTS = st.sampled_from(["ID-BIRCH", "ID-CEDAR", "ID-ALDER"])
SIDES = st.sampled_from("LR")
DAYS = st.sampled_from(["20240102", "20240105", "20240111"])
CORRECTIONS = st.one_of(
    st.fixed_dictionaries({name: values})
    for name, values in {
        "patient": PATIENTS,
        "side": SIDES,
        "day": DAYS,
        "spacing": st.sampled_from([2, 4]),
        "accession": st.sampled_from(["A1", "A2"]),
    }.items()
)
PAINTINGS = {None: [], 0: [ERASE_ALL], ROWS * COLUMNS: [ERASE_ALL | {"tool": "brush"}]}  # by pixels left
WHICH = st.integers(0, 11)
# How far the node gets before the next change: all the way, nowhere, or halfway through a job.
THEN = st.sampled_from(["settled", "settled", "settled", "nothing", "nothing", *STAGES])


def step(among=lambda photo: True, when=lambda record: True, **arguments):
    """A rule on one of the photos that `among` accepts."""

    def decorate(change):
        def run(self, which, then, **values):
            photos = list(filter(among, self.photos))
            self.played[change.__name__] += 1
            change(self, photos[which % len(photos)], **values)
            self.carry_on(then)

        run.__name__ = change.__name__
        return precondition(
            lambda self: (
                self.played[change.__name__] < MAX_REPEATS and when(self) and any(map(among, self.photos))
            )
        )(rule(which=WHICH, then=THEN, **arguments)(run))

    return decorate


def can_be_resent(photo):
    return not photo.is_sender_gone


def has_result(photo):
    return not (photo.is_refused or photo.is_withdrawn)


class Record(RuleBasedStateMachine):
    def __init__(self, folder, pool, decoder):
        super().__init__()
        self.folder, self.children, self.node = folder, (pool, decoder), None
        self.photos, self.study_ids, self.pacs = [], {}, agreement.Pacs()
        self.played = Counter()
        self.numbers = itertools.count(1)
        self.is_settled = True

    @initialize(echo=st.sampled_from(["as it is", "under another id", None]), with_photos=st.booleans())
    def start(self, echo, with_photos):
        """`echo` is how the PACS forwards everything back."""
        self.echo, self.echoes = echo, []
        self.node = SteppedNode(self.folder / "data", *self.children, with_photos)
        for side in "LR":
            self.arrive("ID-ALDER", True, side, "20240102", False, "nothing")
        self.carry_on("settled")

    def teardown(self):
        if self.node:
            self.node.close()

    @precondition(lambda self: len(self.photos) < MAX_PHOTOS)
    @rule(
        patient=PATIENTS, joins=st.booleans(), side=SIDES, day=DAYS, refused=WHICH.map((11).__eq__), then=THEN
    )
    def arrive(self, patient, joins, side, day, refused, then):
        number = next(self.numbers)
        known = [it.study_uid for it in self.study_ids if joins and it.patient == patient]
        photo = Photo(number, refused, Header(patient, [*known, f"1.2.3.{number}"][0], side, day, spacing=1))
        recorded = self.node.receive(photo.dataset(photo.sent))
        assert recorded.image_id not in [it.image_id for it in self.photos]
        photo.image_id, self.pacs.originals[photo.uid] = recorded.image_id, number
        self.photos.append(photo)
        self.changed(photo, recorded.study_id)
        self.carry_on(then)

    @step(can_be_resent, correction=CORRECTIONS)
    def resend_corrected(self, photo, correction):
        photo.sent = photo.sent._replace(**correction)
        self.resend(photo, photo.sent)

    @step(lambda it: can_be_resent(it) and it.replaced, back=WHICH)
    def resend_replaced(self, photo, back):
        sent = [it for it in photo.replaced if it.study_uid == photo.sent.study_uid]
        self.resend(photo, sent[back % len(sent)])

    @step(can_be_resent, adds=st.sampled_from([None, "issuer", "middle name"]))
    def resend_the_same(self, photo, adds):
        name = "^".join([*name_of(photo.sent.patient), "Middle"])
        added = {None: {}, "issuer": {"IssuerOfPatientID": "HOSPITAL"}, "middle name": {"PatientName": name}}
        self.resend(photo, photo.sent, **added[adds])

    def resend(self, photo, header, **attributes):
        recorded = self.node.receive(photo.dataset(header, **attributes))
        assert recorded.image_id == photo.image_id
        if photo.is_corrected_by(header):
            photo.correct(header)
            self.changed(photo, recorded.study_id)
        elif header.patient != photo.place.patient and header not in photo.disputes:
            assert self.study_ids[photo.place] in self.node.client.listed(show="problems")
            photo.disputes.append(header)
            photo.is_disputed = True

    @step(has_result, analyzer=st.sampled_from(["patchwork", "classifier", "moody"]))
    def run_again(self, photo, analyzer):
        self.submit(photo, f"/images/{photo.image_id}/analyze", analyzer=analyzer)
        photo.analyzers.add(analyzer)

    @step(has_result, card=WHICH, pixels=st.sampled_from(list(PAINTINGS)), draws_line=st.booleans())
    def sign_off(self, photo, card, pixels, draws_line):
        client = self.node.client
        cards = [it for it in readings.cards(self.page(photo)) if it[0] != "classifier"]
        if not cards:
            assert not self.is_settled
            return
        analyzer, *_, revision = cards[card % len(cards)]
        editor = client.get(f"/revisions/{revision}/review")
        if editor.status_code == 409 and not self.is_settled:
            return
        after, line = re.search(r'"after": (\d+)', editor.text), '"line": {' in editor.text
        edits = {"steps": PAINTINGS[pixels], "line": LINE if draws_line or line else None}
        signed = client.sign_off(SimpleNamespace(revision=revision), after and int(after[1]), **edits)
        assert signed.ok, signed.text
        photo.sign(analyzer, pixels, draws_line)
        self.is_settled = False

    @step(side=SIDES, day=DAYS)
    def correct_in_the_console(self, photo, side, day):
        taken = f"{day[:4]}-{day[4:6]}-{day[6:]}"
        self.submit(photo, f"/images/{photo.image_id}/site", part="Hand", side=side, taken=taken)
        photo.side, photo.day = side, day

    @step(patient=PATIENTS)
    def move(self, photo, patient):
        family, given = name_of(patient)
        path = f"/studies/{self.study_ids[photo.place]}/images/{photo.image_id}/move"
        study_id = self.submit(photo, path, patient_id=patient, family_name=family, given_name=given)
        if patient != photo.place.patient:
            moved = self.source(photo)
            assert moved.StudyInstanceUID not in (photo.place.study_uid, photo.sent.study_uid)
            photo.reissue(Place(patient, moved.StudyInstanceUID))
        self.changed(photo, study_id)

    @step(lambda it: it.is_disputed, accepts=st.sampled_from([True, True, False]))
    def settle_a_conflict(self, photo, accepts):
        form = r'(/versions/\d+/settle)"(?:(?!</form>).)*\(([\w-]+)\)\.\s*</span>\s*<button name="accept"'
        if conflict := re.search(form, self.page(photo), re.DOTALL):
            study_id = self.submit(photo, conflict[1], accept=accepts)
            if accepts:
                standing = self.source(photo)
                assert standing.PatientID == conflict[2]
                if standing.SOPInstanceUID == photo.uid:
                    photo.is_reissued = False
                    photo.correct(Header.of(standing))
                else:
                    photo.reissue(agreement.place_of(standing))
            self.changed(photo, study_id)
        photo.is_disputed = 'name="accept"' in self.page(photo)

    @step(by_note=st.booleans())
    def withdraw(self, photo, by_note):
        if by_note and can_be_resent(photo) and not photo.is_reissued:
            self.node.receive(rejection_note(photo.dataset(photo.header)), calling="PACS")
            self.is_settled = False
        else:
            self.submit(photo, f"/images/{photo.image_id}/withdraw", reason="Out of focus")
        photo.is_withdrawn = True

    @step(lambda it: it.is_withdrawn)
    def restore(self, photo):
        self.submit(photo, f"/images/{photo.image_id}/restore")
        photo.is_withdrawn = False

    @precondition(lambda self: not self.is_settled)
    @rule(then=THEN)
    def restart(self, then):
        self.node.restart()
        self.carry_on(then)

    @precondition(lambda self: len(self.study_ids) > 1)
    @rule(then=THEN)
    def apply_retention(self, then):
        with_conflicts = [it for it in self.photos if "/settle" in self.page(it)]
        remove_expired(self.node.store, Retention(delivered_days=0))
        self.take_deliveries()
        for place, study_id in list(self.study_ids.items()):
            here = [it for it in self.photos if it.place == place]
            is_needed = any(
                it.was_reviewed or it in with_conflicts or (it.is_refused and not it.is_withdrawn)
                for it in here
            )
            if self.node.client.get(f"/studies/{study_id}").status_code == 404:
                assert not is_needed
                self.pacs.check(here)  # nothing was still to be sent
                self.photos = [it for it in self.photos if it not in here]
                del self.study_ids[place]
            else:
                assert (
                    is_needed
                    or not here
                    or not self.is_settled
                    or any(place in it.left for it in self.photos)
                )
        self.carry_on(then)

    @step(when=lambda self: len({it.patient for it in self.study_ids}) > 1)
    def erase_the_patient(self, photo):
        patient = photo.place.patient
        self.node.work(hold_in=PUBLISHING)  # a review that is not yet carried over would go with them
        assert erase(self.node.store, Request(patient), "test", dry_run=False)
        self.node.store.purge()
        self.node.finish_held_job()
        self.take_deliveries()
        self.pacs.remove_by_hand(patient, {it.number for it in self.photos if it.place.patient == patient})
        self.photos = [it for it in self.photos if it.place.patient != patient]
        self.study_ids = {place: it for place, it in self.study_ids.items() if place.patient != patient}
        self.echoes.clear()
        for it in self.photos:
            it.is_sender_gone |= patient in [header.patient for header in (it.sent, *it.replaced)]
            it.left = {place for place in it.left if place.patient != patient}
        self.is_settled = False
        assert not self.node.files_with(patient)

    def submit(self, photo, path, **fields):
        """Gives the study that the console then shows."""
        response = self.node.client.submit(path, **fields)
        assert response.ok, response.text
        self.is_settled = False
        return int(re.search(r"/studies/(\d+)", response.url)[1])

    def changed(self, photo, study_id):
        assert self.study_ids.setdefault(photo.place, study_id) == study_id
        self.is_settled = False

    def page(self, photo):
        return self.node.client.get(f"/studies/{self.study_ids[photo.place]}?image={photo.image_id}").text

    def source(self, photo):
        return dcmread(io.BytesIO(self.node.client.get(f"/images/{photo.image_id}/source.dcm").content))

    def take_deliveries(self):
        """Gives how many objects have reached the PACS since the last time."""
        count = len(received := self.node.pacs.received)
        for dataset in (received.pop(0) for _ in range(count)):
            self.pacs.take(dataset)
            self.echoes += [dataset] if self.echo else []
        return count

    def carry_on(self, then):
        if then in STAGES:
            self.node.work(hold_in=then)
        elif then == "settled":
            self.node.work()
            assert not (self.take_deliveries() and self.is_settled), (
                "nothing had changed, yet objects went out"
            )
            while self.echoes:
                self.node.receive(forwarded(self.echoes.pop(0), self.echo), calling="PACS")
            for photo in self.photos if self.echo == "under another id" else ():
                photo.is_disputed = True
            self.node.work()
            assert not self.take_deliveries(), "what came back made more go out"
            self.is_settled = True
            self.pacs.check(self.photos)
            agreement.check_study_pages(self.node.client, self.photos, self.study_ids)
            agreement.check_curves(self.node.client, self.photos, self.study_ids)
            agreement.check_export(self.node.store, self.photos, self.folder / f"export-{generate_uid()}")


def forwarded(dataset, echo):
    copy = dcmread(io.BytesIO(encoded(dataset)))
    if echo == "under another id":
        copy.PatientID = copy.PatientID.lower()
    return copy


def encoded(dataset):
    dataset.save_as(file := io.BytesIO(), enforce_file_format=True)
    return file.getvalue()


def rejection_note(photo):
    content = hd.ko.KeyObjectSelection(codes.DCM.RejectedForQualityReasons, [photo])
    return hd.ko.KeyObjectSelectionDocument([photo], content, generate_uid(), 2, generate_uid(), 1, "PACS")


def test_pacs_pages_and_export_agree_with_the_model_after_any_changes(tmp_path_factory, children):
    run_state_machine_as_test(
        lambda: Record(tmp_path_factory.mktemp("record"), *children),
        settings=settings(
            max_examples=EXAMPLES,
            stateful_step_count=STEPS,
            derandomize=True,
            deadline=None,
            phases=[Phase.generate],  # shrinking would take hours
            suppress_health_check=list(HealthCheck),
        ),
    )
