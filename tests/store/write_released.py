"""After a change of format, `python -m tests.store.write_released N` adds what this release stores."""

import os
import shutil
import signal
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from burnnode_plugins import tensor
from tests.support.archive import Archive
from tests.support.moody import picture
from tests.support.node import Node
from tests.support.objects import photo_object
from tests.support.waiting import wait_until


def plain(mood):
    pixels = picture(mood)
    pixels[1:][pixels[1:, :, 0] == pixels[1:, :, 1]] = 128  # without its noise, it packs small
    return photo_object(pixels, PatientID=f"TEST-{mood}")


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


target = Path(__file__).with_name("released") / f"format-{sys.argv[1]}.tar.xz"
with TemporaryDirectory() as name:
    os.chdir(folder := Path(name))
    with Node(folder, destinations=[Archive().destination]) as node:
        node.push(undelivered := plain("calm"))
        node.wait_for(undelivered, "delivering")
        node.push(plain("gated"))
        wait_until((folder / "waiting").exists)
        node.push(plain("chatter"))
        node.stop(signal.SIGKILL)
    shutil.copytree(Path(tensor.__file__).with_name("model"), folder / "model")
    with tarfile.open(target, "x:xz") as archive:
        for part in ("data", "model"):
            archive.add(part, filter=anonymous)
