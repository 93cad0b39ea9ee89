"""Reading users' text, and writing so that nothing is lost."""

import io
import os
import secrets
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from gw.compiler.support.jobs import JobError
from gw.dsl.diagnostics import bad_input


def read_text(path: Path) -> str:
    return "".join(text_lines(path))


def text_lines(path: Path) -> Iterator[str]:
    """The lines of a file that may be far larger than memory."""
    try:
        with path.open("rb") as file:
            yield from decoded(file, str(path))
    except OSError as error:
        raise bad_input(f"cannot read {path}: {error.strerror}") from None


def decoded(stream: BinaryIO, name: str) -> Iterator[str]:
    """The lines of UTF-8 text, without a BOM, and with every line ending as a newline."""
    done = 0
    while block := stream.readlines(1 << 20):
        try:
            yield from io.StringIO(b"".join(block).decode("utf-8-sig"), newline=None)
        except UnicodeDecodeError as error:
            line = done + error.object.count(b"\n", 0, error.start) + 1
            raise bad_input(f"{name}:{line} is not UTF-8 text", hint="save it as UTF-8") from None
        done += len(block)


def refuse_newer(path: Path, version: int, newest: int) -> None:
    if version > newest:
        title = f"{path} has format version {version}, and this gw reads up to {newest}"
        raise bad_input(title, hint="upgrade gw")


def refuse_existing(path: Path, force: bool) -> None:
    """Only a plain file is ever replaced: not a folder, a link, a pipe or a device."""
    _refuse_file(path.parent)
    if path.is_symlink() or (path.exists() and not path.is_file()):
        kind = "a folder" if path.is_dir() else "a link, a pipe or a device"
        raise bad_input(f"{path} is {kind}, and a file is needed", hint="choose another name")
    if path.exists() and not force:
        raise bad_input(f"{path} already exists", hint="choose another name, or add --force")


@contextmanager
def replacing(path: Path, *, force: bool = True) -> Iterator[Path]:
    """Yield a scratch file that becomes `path` in one step, if the block ends well.

    Without `force`, a file that is there stays, even one that another process wrote meanwhile.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        if path.is_file():  # It may be private, and then so is what is written to replace it.
            scratch.touch(0o600)
        yield scratch
        _sync(scratch)
        keep_permissions(path, scratch)
        if force or not _linked(scratch, path):
            scratch.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(scratch)):  # A full disk names no file.
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def replacing_files(folder: Path, names: Sequence[str], force: bool) -> Iterator[Path]:
    """Yield a scratch folder whose files replace all of `names` in `folder`, or none of them.

    A name that the block does not write is removed, so that no two outputs are ever mixed.
    """
    scratch = folder / ".partial"
    new, old = scratch / "new", scratch / "old"

    def roll_back() -> None:
        for name in names:
            if (old / name).exists():
                (old / name).replace(folder / name)
        shutil.rmtree(scratch, ignore_errors=True)

    def refuse_taken() -> None:
        for name in names:
            refuse_existing(folder / name, force)

    with sole_writer(folder):
        if scratch.is_symlink():
            raise bad_input(f"{scratch} is a link", hint="remove it, or choose another folder")
        roll_back()  # After a kill.
        refuse_taken()
        scratch.mkdir(0o700)
        try:
            new.mkdir()
            yield new
            refuse_taken()
            _swap(folder, names, new, old)
        finally:
            roll_back()


def _swap(folder: Path, names: Sequence[str], new: Path, old: Path) -> None:
    earlier = [name for name in names if (folder / name).exists()]
    written = [name for name in names if (new / name).exists()]
    for name in written:
        _sync(new / name)
        if earlier:
            keep_permissions(folder / (name if name in earlier else earlier[0]), new / name)
    old.mkdir()
    try:
        for source, target, moved in ((folder, old, earlier), (new, folder, written)):
            for name in moved:
                (target / name).parent.mkdir(parents=True, exist_ok=True)
                (source / name).replace(target / name)
        old.rename(old.with_name("replaced"))  # From here on, nothing is rolled back.
    finally:
        for name in written if old.exists() else ():
            if not (new / name).exists():
                (folder / name).unlink()


def keep_permissions(old: Path, new: Path) -> None:
    """Give `new` the owner, group and mode of `old`, if there is one."""
    if not old.exists():
        return
    before = old.stat()
    mode = stat.S_IMODE(before.st_mode)
    for owner in (before.st_uid, -1) if hasattr(os, "chown") else ():
        with suppress(OSError):  # Only root may give a file away.
            os.chown(new, owner, before.st_gid)
    if new.stat().st_gid != before.st_gid:  # What that group could do is not for another.
        mode &= ~stat.S_IRWXG
    with suppress(PermissionError):  # Some disks keep no modes.
        new.chmod(mode)


def _sync(path: Path) -> None:
    with path.open("r+b") as written:
        os.fsync(written.fileno())


def _refuse_file(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise bad_input(f"{folder} is a file, and a folder is needed")


def _linked(scratch: Path, path: Path) -> bool:
    """Unlike a rename, a hard link never takes the place of a file. Not every disk has them."""
    try:
        os.link(scratch, path)
    except OSError:
        refuse_existing(path, force=False)
        return False
    return True


def write_atomically(path: Path, content: str | bytes, *, force: bool = True) -> None:
    with replacing(path, force=force) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def write_output(path: Path, content: str | bytes, force: bool) -> None:
    """Write to a name that the user chose."""
    refuse_existing(path, force)
    write_atomically(path, content, force=force)


@contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Hold `folder` against other gw processes, through a `.lock` file inside it."""
    from filelock import FileLock, Timeout

    _refuse_file(folder)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise JobError(f"another gw process is writing to {folder}") from None
    with held:
        yield
