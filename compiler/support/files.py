"""Reading users' text, and writing so that nothing is lost."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gw.compiler.support.jobs import JobError
from gw.dsl.diagnostics import bad_input


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise bad_input(f"{path}:{line} is not UTF-8 text", hint="save it as UTF-8") from None
    except OSError as error:
        raise bad_input(f"cannot read {path}: {error.strerror}") from None


def refuse_newer(path: Path, version: int, newest: int) -> None:
    if version > newest:
        title = f"{path} has format version {version}, and this gw reads up to {newest}"
        raise bad_input(title, hint="upgrade gw")


def refuse_existing(path: Path, force: bool) -> None:
    """Only a plain file is ever replaced: not a folder, a link, a pipe or a device."""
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
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        if force or not _linked(scratch, path):
            scratch.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(scratch)):  # A full disk names no file.
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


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

    if folder.exists() and not folder.is_dir():
        raise bad_input(f"{folder} is a file, and a folder is needed")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise JobError(f"another gw process is writing to {folder}") from None
    with held:
        yield
