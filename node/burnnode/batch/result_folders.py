"""Where `analyze` puts results: a folder for each input, which only a run on the same input may refill."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from burnnode.batch.inputs import OUTCOME_FILE
from burnnode.outcome import Outcome


@dataclass(frozen=True)
class ResultFolder:
    path: Path
    owner: str

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        self.path.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self.path, prefix=".") as name:
            yield Path(name)

    def fill(self, scratch: Path, outcome: Outcome, maker: str) -> list[Path]:
        """An earlier run's outline must not stay beside a report that says "nothing outlined"."""
        record = self.path / OUTCOME_FILE
        if record.exists():
            for name in json.loads(record.read_bytes())["outputs"]:
                (self.path / Path(name).name).unlink(missing_ok=True)
        names = sorted(path.name for path in scratch.iterdir())
        described = outcome.model_dump(mode="json", exclude={"files"}) | {
            "outputs": names,
            "owner": self.owner,
            "maker": maker,
        }
        record.write_text(json.dumps(described, indent=2), encoding="utf-8")
        return [(scratch / name).replace(self.path / name) for name in names]

    def made_by(self, maker: str) -> tuple[Outcome, list[Path]] | None:
        """What an earlier run with the same `maker` left here, if that is a whole result."""
        with suppress(OSError, ValueError, LookupError):
            record = json.loads((self.path / OUTCOME_FILE).read_bytes())
            outcome = Outcome.model_validate(record)
            outputs = [self.path / Path(name).name for name in record["outputs"]]
            if record["maker"] == maker and outcome.succeeded and all(map(Path.exists, outputs)):
                return outcome, outputs
        return None

    def is_free(self) -> bool:
        with suppress(OSError, ValueError, LookupError, TypeError):
            return bool(json.loads((self.path / OUTCOME_FILE).read_bytes())["owner"] == self.owner)
        return not any(self.path.glob("[!.]*")) if self.path.is_dir() else not self.path.exists()


class ResultFolders:
    def __init__(self, out: Path) -> None:
        self._out = out
        self._taken: set[str] = set()

    def claim(self, name: str, analyzer: str, inputs: Sequence[Path]) -> ResultFolder:
        """`name`, or else `name-2` and so on: two patients' files are often both called IM0001."""
        files = [(path.resolve(), path.stat().st_size, path.stat().st_mtime_ns) for path in inputs]
        owner = hashlib.sha256(ascii([analyzer, files]).encode()).hexdigest()
        folders = (ResultFolder(self._out / (f"{name}-{n}" if n > 1 else name), owner) for n in count(1))
        folder = next(it for it in folders if str(it.path).lower() not in self._taken and it.is_free())
        self._taken.add(str(folder.path).lower())
        return folder
