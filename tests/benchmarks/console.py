"""The console of a node with default settings, and `export` of what is signed off there."""

from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from tests.benchmarks.measuring import SIZES, Watch, camera_jpeg, median, show
from tests.benchmarks.pushing import default_node
from tests.support.console import Case, signed_in
from tests.support.waiting import wait_until

AT_A_TIME = 10  # one upload cannot hold 50
STROKE = {"tool": "brush", "label": "Burn", "radius": 20, "points": [[50, 50], [300, 200]]}


def analyses(node):
    return node.log.count(" ok in ")


def upload(node, client, jpeg, count):
    expected = analyses(node) + count
    with Watch(node.process.pid) as watch:
        for _ in range(0, count, AT_A_TIME):
            files = [("photos", (jpeg.name, jpeg.read_bytes()))] * min(count, AT_A_TIME)
            (page := client.submit("/upload", files=files, form_key=uuid4().hex)).raise_for_status()
        wait_until(lambda: analyses(node) >= expected, 300)
        client.get(page.url.removeprefix(client.home)).raise_for_status()
    return watch


def sign_off(node, client, revision):
    with Watch(node.process.pid) as watch:
        client.sign_off(Case(None, None, None, revision), steps=[STROKE]).raise_for_status()
    return watch


def export(node, count, megapixels):
    with Watch() as watch:
        node.command("export", "--out", node.folder / f"export-{count}").check_returncode()
    show(f"export, {count} x {megapixels} MP (memory with the node's)", watch)


def main(folder, megapixels):
    with default_node(folder) as node:
        client, jpeg = signed_in(node), camera_jpeg(folder, megapixels)
        show(
            f"upload to result, 1 x {megapixels} MP",
            median([upload(node, client, jpeg, 1) for _ in range(3)]),
        )
        show(f"upload to results, 50 x {megapixels} MP", upload(node, client, jpeg, 50))
        first = sign_off(node, client, 1)
        export(node, 1, megapixels)
        others = [sign_off(node, client, revision) for revision in range(2, 51)]
        show(f"sign-off, {megapixels} MP", median([first, *others]))
        export(node, 50, megapixels)


if __name__ == "__main__":
    for size in SIZES:
        with TemporaryDirectory() as scratch:
            main(Path(scratch), size)
