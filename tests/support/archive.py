"""A small PACS in the test's own process, which can be down, choosy or grumpy."""

import io

from pydicom import dcmread
from pynetdicom import AE, ALL_TRANSFER_SYNTAXES, AllStoragePresentationContexts, evt

from tests.support.ports import free_port
from tests.support.waiting import wait_until

ABORT = -1  # as an answer: hang up


class Archive:
    """`answer(dataset)` gives each object's status; only a success or a warning stores it."""

    def __init__(self, name="pacs", answer=lambda dataset: 0, syntaxes=ALL_TRANSFER_SYNTAXES):
        self.name, self.answer, self.received = name, answer, []
        self._server, self._syntaxes = None, syntaxes
        self.port = free_port()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    @property
    def destination(self):
        return {"name": self.name, "ae_title": "PACS", "host": "127.0.0.1", "port": self.port}

    def start(self):
        entity = AE("PACS")
        entity.maximum_pdu_size = 131072
        for context in AllStoragePresentationContexts:
            if any(
                word in context.abstract_syntax.name
                for word in ("Secondary", "SR", "Key Object", "Segm", "VL", "Video", "PDF")
            ):
                entity.add_supported_context(context.abstract_syntax, self._syntaxes)
        entity.add_supported_context("1.2.840.10008.1.1")
        handlers = [(evt.EVT_C_STORE, self._store)]
        self._server = entity.start_server(("127.0.0.1", self.port), block=False, evt_handlers=handlers)
        return self

    def stop(self):
        if self._server:
            self._server.ae.shutdown()
            self._server = None

    def stop_listening(self):
        self._server.shutdown()

    def of(self, source, modality=None):
        """What has arrived in the study of `source`."""
        return [
            dataset
            for dataset in self.received
            if dataset.StudyInstanceUID == source.StudyInstanceUID and modality in (None, dataset.Modality)
        ]

    def wait_for(self, source, count):
        wait_until(
            lambda: len(self.of(source)) >= count, explain=lambda: f"{len(self.of(source))} of {count}"
        )
        return self.of(source)

    def _store(self, event):
        # Whether pynetdicom spools to a file is a setting of the whole process, which burnnode changes.
        spooled = event.request._dataset_path
        dataset = dcmread(spooled or io.BytesIO(event.encoded_dataset()))
        status = self.answer(dataset)
        if status == ABORT:
            event.assoc.abort()
            return 0
        if status == 0 or status >> 12 == 0xB:
            self.received.append(dataset)
        return status


def text_reports(datasets):
    return [it for it in datasets if it.Modality == "SR" and "ContentTemplateSequence" not in it]


def words_of(report):
    return " ".join(str(element.value) for element in report.iterall() if element.VR != "SQ")
