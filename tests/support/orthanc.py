"""A real PACS for one test: Debian's Orthanc, with DICOMweb and a Modality Worklist."""

import io
import json
import os
import subprocess
import tempfile
import time
from contextlib import ExitStack
from datetime import date
from pathlib import Path

import pydicom
import requests
from pydicom.uid import ExplicitVRLittleEndian, generate_uid

from tests.support.ports import free_ports
from tests.support.requirements import lacking, program

DICOMWEB_PLUGIN = Path("/usr/share/orthanc/plugins/libOrthancDicomWeb.so")
WORKLIST_PLUGIN = DICOMWEB_PLUGIN.with_name("libModalityWorklists.so")
POLL_SECONDS = 0.05


class Orthanc:
    """`with Orthanc() as pacs:`. Ports are known from construction; `stop` and `start` keep the data."""

    def __init__(self, aet="PACS", **settings):
        self.aet = aet
        self.dicom_port, self.http_port = free_ports(2)
        self.url = f"http://127.0.0.1:{self.http_port}"
        self._settings = settings
        self._http = requests.Session()
        self._http.trust_env = False  # no proxy

    def __enter__(self):
        program("Orthanc")
        if not DICOMWEB_PLUGIN.exists():
            lacking("needs the Debian package orthanc-dicomweb")
        with ExitStack() as stack:
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="orthanc-")))
            (self.folder / "worklist").mkdir()
            stack.enter_context(self._http)
            self.start()
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_):
        with self._cleanup:
            self.stop()

    def start(self):
        config, log = self.folder / "orthanc.json", self.folder / "orthanc.log"
        settings = {
            "StorageDirectory": str(self.folder / "data"),
            "IndexDirectory": str(self.folder / "data"),
            "HttpPort": self.http_port,
            "DicomPort": self.dicom_port,
            "DicomAet": self.aet,
            "RemoteAccessAllowed": False,
            "AuthenticationEnabled": False,
            "DefaultEncoding": "Utf8",
            "Plugins": [str(DICOMWEB_PLUGIN), str(WORKLIST_PLUGIN)],
            "Worklists": {"Enable": True, "Database": str(self.folder / "worklist")},
        }
        config.write_text(json.dumps(settings | self._settings))
        with log.open("w") as output:
            self._process = subprocess.Popen(
                [program("Orthanc"), config],
                stdout=output,
                stderr=output,
                env=os.environ | {"TCP_NODELAY": "1"},
            )
        deadline = time.monotonic() + 60
        while "Orthanc has started" not in log.read_text():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"Orthanc did not start:\n{log.read_text()}")
            time.sleep(POLL_SECONDS)

    def stop(self):
        self._process.kill()  # a clean stop takes seconds, and its index is journalled
        self._process.wait()

    def request(self, method, path, **arguments):
        response = self._http.request(method, self.url + path, timeout=120, **arguments)
        assert response.ok, f"{method} {path}: {response.status_code} {response.text}"
        return response

    def upload(self, *paths):
        for path in paths:
            self.request("POST", "/instances", data=Path(path).read_bytes())

    def add_modality(self, name, aet, port):
        self.request("PUT", f"/modalities/{name}", json={"AET": aet, "Host": "127.0.0.1", "Port": port})

    @property
    def peer(self):
        """For a node's `worklist`, or with a name for its `destinations`. It answers an `add_modality`."""
        return {"ae_title": self.aet, "host": "127.0.0.1", "port": self.dicom_port}

    def add_order(self, day=None, modality="XC", **attributes):
        """Put an entry on the worklist, by default for today, as in `add_order(PatientID="1")`. Gives it."""
        order, step = pydicom.Dataset(), pydicom.Dataset()
        step.Modality, step.ScheduledProcedureStepStartDate = modality, day or f"{date.today():%Y%m%d}"
        order.SpecificCharacterSet, order.ScheduledProcedureStepSequence = "ISO_IR 192", [step]
        order.update({"StudyInstanceUID": generate_uid()} | attributes)
        order.file_meta = pydicom.FileMetaDataset()
        order.file_meta.MediaStorageSOPClassUID = "1.2.840.10008.5.1.4.31"
        order.file_meta.MediaStorageSOPInstanceUID = name = generate_uid()
        order.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        order.save_as(self.folder / "worklist" / f"{name}.wl", enforce_file_format=True)
        return order

    def forward(self, study_uid, modality):
        """C-STORE all that the study holds now, and return when that is done."""
        studies = self._find("Study", {"StudyInstanceUID": study_uid})
        assert studies, f"Orthanc has no study {study_uid}"
        self.request("POST", f"/modalities/{modality}/store", json={"Resources": studies})

    def count(self, **query):
        return len(self._find("Instance", query))

    def instances(self, **query):
        """The stored objects that match, as in `instances(Modality="SEG")`."""
        return [pydicom.dcmread(io.BytesIO(self._file(found))) for found in self._find("Instance", query)]

    def download(self, folder, **query):
        """The same as files in `folder`, byte for byte."""
        folder.mkdir(parents=True, exist_ok=True)
        paths = [folder / f"{found}.dcm" for found in self._find("Instance", query)]
        for path in paths:
            path.write_bytes(self._file(path.stem))
        return paths

    def wait_for(self, count, timeout=120, **query):
        """The matching objects, once there are at least `count`."""
        deadline = time.monotonic() + timeout
        while (held := self.count(**query)) < count:
            assert time.monotonic() < deadline, f"Orthanc holds {held} of {count} objects matching {query}"
            time.sleep(POLL_SECONDS)
        return self.instances(**query)

    def _find(self, level, query):
        return self.request("POST", "/tools/find", json={"Level": level, "Query": query}).json()

    def _file(self, instance):
        return self.request("GET", f"/instances/{instance}/file").content
