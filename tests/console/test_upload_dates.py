import re

from tests.support.encodings import dated_photo
from tests.support.moody import picture
from tests.support.waiting import wait_until


def upload(reviewer, folder, *times):
    """The upload's address, and its form's date field."""
    paths = [dated_photo(picture(seed=n), folder / f"{n}.jpg", time) for n, time in enumerate(times)]
    page = reviewer.submit("/upload", [("photos", (path.name, path.read_bytes())) for path in paths])
    field = re.search(r'/assign".*?<input name="taken" type="date" ([^>]*)>', page.text, re.DOTALL)[1]
    return page.url.removeprefix(reviewer.home), field.strip()


def test_form_offers_the_photos_own_day_and_never_today(reviewer, tmp_path):
    assert upload(reviewer, tmp_path, "2024:05:06 10:00:00")[1] == 'value="2024-05-06"'
    assert upload(reviewer, tmp_path, "")[1] == 'value="" required'


def test_photos_of_two_days_become_two_studies(reviewer, pacs, tmp_path):
    trial, field = upload(reviewer, tmp_path, "2024:05:06 10:00:00", "2024:05:09 11:00:00")
    assert field == 'value=""'
    assert reviewer.submit(f"{trial}/assign", patient_id="TEST-TWO-DAYS", taken="").ok

    def photos():
        return [it for it in pacs.received if (it.PatientID, it.Modality) == ("TEST-TWO-DAYS", "XC")]

    wait_until(lambda: len(photos()) == 2)
    assert {it.StudyDate + it.ContentTime for it in photos()} == {"20240506100000", "20240509110000"}
    assert len({it.StudyInstanceUID for it in photos()}) == 2
