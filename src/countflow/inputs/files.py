"""What kind of file a path holds, and its text, unpacked in blocks of bounded size."""

import io
import json
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from isal.igzip_lib import IsalError
from xopen import xopen

from countflow.errors import InputError, did_you_mean
from countflow.files import PathLike
from countflow.inputs.limits import MAX_LINE_CHARACTERS, MAX_TABLE_BYTES, check_limit

BLOCK_CHARACTERS = 1 << 22
SIGNATURES = {b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel", b"PAR1": "parquet", b"\x89HDF": "hdf5"}


def file_kind(path: PathLike) -> str:
    """One of "excel", "parquet", "hdf5" or "text". The content decides, since many an .xls is a TSV."""
    file = Path(path)
    try:
        with file.open("rb") as stream:
            return SIGNATURES.get(stream.read(4), "text")
    except FileNotFoundError:
        neighbours = map(str, file.parent.glob("*"))
        raise InputError(
            f"{path} does not exist (a path is relative to the working directory, {Path.cwd()})."
            + (" Write the home folder out: ~ is not expanded." if str(path).startswith("~") else "")
            + did_you_mean(str(file), neighbours)
        ) from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be opened ({error}). Give the path of a readable file.") from None


@contextmanager
def damage_reported(path: PathLike, *errors: Any) -> Iterator[None]:
    """Turn a library's complaints about a file into advice."""
    try:
        yield
    except InputError:
        raise
    except errors as error:
        raise InputError(
            f"{path} is damaged, cut short or of another format ({error}). Copy or export it again."
        ) from None


def text_blocks(path: PathLike, limit: int = MAX_TABLE_BYTES) -> Iterator[str]:
    """Runs of whole lines, each line ending in "\\n"."""
    file_kind(path)
    size = 0
    with (
        damage_reported(path, OSError, EOFError, zlib.error, lzma.LZMAError, IsalError),
        Path(path).open("rb") as packed,
        # Without the file's name, xopen goes by the content: a browser may unpack a file and keep ".gz".
        open(packed.fileno(), "rb", closefd=False) as nameless,
        xopen(nameless, "rb", threads=0) as unpacked,
    ):
        encoding = json.detect_encoding(unpacked.peek(4)[:4])  # type: ignore[attr-defined]
        text = io.TextIOWrapper(unpacked, encoding)
        try:
            while block := text.read(BLOCK_CHARACTERS):
                rest = text.readline(MAX_LINE_CHARACTERS + 1)
                check_limit(f"A line of {path}", len(rest), MAX_LINE_CHARACTERS, "characters")
                block += rest
                size += len(block)
                check_limit(path, size, limit, "bytes when unpacked")
                if "\0" in block:
                    raise _not_text(path)
                yield block if block.endswith("\n") else block + "\n"
        except UnicodeDecodeError as error:
            if b"\0" in error.object[:1000]:
                raise _not_text(path) from None
            near = error.object[max(error.start - 30, 0) : error.end + 10].decode(errors="replace")
            raise InputError(
                f"{path} is not UTF-8 text, near {near!r}. Save it as UTF-8 ('CSV UTF-8' in Excel)."
            ) from None


def text_lines(path: PathLike, limit: int = MAX_TABLE_BYTES) -> Iterator[str]:
    """The lines, without their ends."""
    for block in text_blocks(path, limit):
        yield from block[:-1].split("\n")


def _not_text(path: PathLike) -> InputError:
    return InputError(
        f"{path} is not a text file. Export the table as TSV or CSV (from R, with write.csv), "
        "or unpack it if it is an archive."
    )
