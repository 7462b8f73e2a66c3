"""One way to send to, and to check, any kind of destination. Both raise `Unreachable`."""

from collections.abc import Generator, Sequence
from pathlib import Path

from burnnode.config import AnyDestination, FolderDestination, WebDestination
from burnnode.network import folder, sender, stow
from burnnode.network.receipts import Receipt


def send_to(destination: AnyDestination, calling_ae: str, paths: Sequence[Path]) -> Generator[Receipt]:
    if isinstance(destination, WebDestination):
        return stow.post_files(destination, paths)
    if isinstance(destination, FolderDestination):
        return folder.copy_files(destination.folder, paths)
    return sender.store_files(destination, calling_ae, paths)


def check(destination: AnyDestination, calling_ae: str) -> None:
    if isinstance(destination, WebDestination):
        stow.check_archive(destination)
    elif isinstance(destination, FolderDestination):
        folder.check_folder(destination.folder)
    else:
        sender.echo(destination, calling_ae)
