"""Holding the PACS, the console and the export to the model's photos, once the node is idle."""

import re
from collections import defaultdict
from datetime import datetime

from tests.support import readings
from tests.support.archive import text_reports
from tests.support.record_model import Place


def place_of(dataset):
    return Place(dataset.PatientID, dataset.StudyInstanceUID)


def standing_in(place, photos):
    return [it for it in photos if it.place == place and not it.is_withdrawn]


class Pacs:
    """What an archive that obeys rejection notes would hold. `originals` maps senders' UIDs to numbers."""

    def __init__(self):
        self.objects, self.rejected, self.originals = [], set(), {}
        self._numbers, self._cited, self._uids = {}, {}, set()
        self._has_erased = False

    def take(self, dataset):
        uid, used = dataset.SOPInstanceUID, readings.references(dataset)
        assert uid not in self._uids or uid in self.originals, "sent twice"
        if dataset.Modality == "KO":
            assert used <= self._uids - set(self.originals), "the node rejects only what it made and sent"
            self.rejected |= used
        else:
            assert not {uid, *used} & self.rejected, "a rejected UID is used again"
            if dataset.Modality == "XC" and "DERIVED" not in dataset.ImageType:
                self._numbers[uid] = dataset.InstanceNumber
            numbers = self.originals | self._numbers
            self._cited[uid] = {numbers[it] for it in (uid, *used) if it in numbers}
            self.objects.append(dataset)
        self._uids.add(uid)

    def cited_by(self, dataset):
        return self._cited[dataset.SOPInstanceUID]

    def remove_by_hand(self, patient, numbers):
        self._has_erased = True
        self.objects = [
            it for it in self.objects if it.PatientID != patient and not self.cited_by(it) & numbers
        ]

    def check(self, photos):
        known = {it.number for it in photos}
        for place in {*map(place_of, self.objects), *(it.place for it in photos)}:
            made = [
                it for it in self.objects if place_of(it) == place and it.SOPInstanceUID not in self.originals
            ]
            shown = [it for it in made if it.SOPInstanceUID not in self.rejected]
            standing = standing_in(place, photos)
            numbers = {it.number for it in standing}
            assert self._cited_in(shown) & known == numbers, f"what stands under {place}"

            newest = text_reports(made)[-1:]
            results, withdrawn = readings.report_on_burns(*newest) if newest else ([], set())
            assert [it for it in results if it[0] in known] == [(it.number, it.result) for it in standing]
            assert withdrawn & known == (self._cited_in(made) & known) - numbers, f"the notices under {place}"
            assert not standing or newest[0].SOPInstanceUID not in self.rejected
            if standing and self.cited_by(newest[0]) <= known:
                assert (newest[0].VerificationFlag == "VERIFIED") <= all(it.is_signed for it in standing)
                assert readings.opening(newest[0]) == [it.result[:3] for it in standing]
            self._check_outlines(shown, standing, known)
            self._check_overlays([it for it in made if it.SeriesNumber == 9002], standing)
            copies = [it for it in shown if it.SOPInstanceUID in self._numbers and it.InstanceNumber in known]
            assert sorted(it.InstanceNumber for it in copies) == [
                it.number for it in standing if it.is_reissued
            ]

    def _check_outlines(self, shown, standing, known):
        """The newest outline report draws what stands. Once nothing is outlined, none replaces it."""
        outlined = [it for it in standing if it.result.area_cm2]
        if outlined:
            *_, newest = (it for it in shown if it.SeriesNumber == 9004)
            numbers = self.originals | self._numbers
            drawn = [(numbers[uid], *rest) for uid, *rest in readings.outlines(newest)]
            expected = [(it.number, it.result.area_cm2, it.is_signed) for it in outlined]
            assert [it for it in drawn if it[0] in known] == expected
            assert (newest.VerificationFlag == "VERIFIED") == all(is_signed for *_, is_signed in drawn)

    def _check_overlays(self, overlays, standing):
        assert len({it.SeriesInstanceUID for it in overlays}) <= 1
        shown = [it for it in overlays if it.SOPInstanceUID not in self.rejected]
        for photo in standing:
            own = [it for it in shown if self.cited_by(it) == {photo.number}]
            assert {it.ImageLaterality for it in own} <= {photo.side}
            if not self._has_erased:  # the node then forgets what it had counted
                assert len({it.InstanceNumber // 10_000 for it in own}) <= 1
                assert len({it.InstanceNumber for it in own}) == len(own)

    def _cited_in(self, datasets):
        return {number for it in datasets for number in self.cited_by(it)}


def check_study_pages(client, photos, study_ids):
    for photo in photos:
        page = client.get(f"/studies/{study_ids[photo.place]}", params={"image": photo.image_id}).text
        assert "data-busy" not in page
        assert f"/images/{photo.image_id}/source.dcm" in page
        assert photo.place.patient in page
        assert ("must be corrected there" in page) == photo.is_reissued

        cards = [
            (state, area) for analyzer, state, area, _ in readings.cards(page) if analyzer != "classifier"
        ]
        state = "Refused" if photo.is_refused else "Signed off" if photo.is_signed else "As analyzed"
        speaking = [it for it in cards if it[0] in ("Refused", "Signed off", "As analyzed")]
        assert speaking == ([] if photo.is_withdrawn else [(state, photo.result.area_cm2)])
        assert ("Draft" in dict(cards)) == bool(
            photo.review and photo.review.is_draft and not photo.is_withdrawn
        )

        reviewable = [it for it in standing_in(photo.place, photos) if not it.is_refused]
        signed = sum(it.is_signed for it in reviewable)
        pill = "Signed off" if signed == len(reviewable) else f"{signed} of {len(reviewable)} signed"
        heading = re.search(r"<h1>.*?</h1>", page, re.DOTALL)[0]
        assert re.findall(r'"pill signed">([^<]+)', heading) == ([pill] if signed else [])


def check_curves(client, photos, study_ids):
    for patient, place in {it.place.patient: it.place for it in photos}.items():
        theirs = {
            it.image_id: it.result for it in photos if it.place.patient == patient and not it.is_withdrawn
        }
        dots = sorted(
            (it.side, it.area_cm2, it.is_signed) for it in theirs.values() if it.area_cm2 is not None
        )
        assert readings.healing(client.get(f"/studies/{study_ids[place]}/healing").text) == (theirs, dots)


def check_export(store, photos, out):
    rows, masks = readings.export(store, out)
    photos = [it for it in photos if not it.is_withdrawn]
    assert masks == {it.image_id: it.review.pixels for it in photos if it.is_signed}
    assert [int(row["image"]) for row in rows] == [it.image_id for it in photos]
    pseudonyms = defaultdict(set)
    for row, photo in zip(rows, photos, strict=True):
        first = min(it.day for it in photos if it.place.patient == photo.place.patient)
        day = (datetime.fromisoformat(photo.day) - datetime.fromisoformat(first)).days
        stated = row["value"], bool(row["review"]), row["site"], row["day"]
        assert stated == (photo.result.area_cm2, photo.is_signed, f"HAND {photo.side}", str(day))
        pseudonyms[row["patient"]].add(photo.place.patient)
    assert sorted(map(list, pseudonyms.values())) == sorted(
        [it] for it in {it.place.patient for it in photos}
    )
