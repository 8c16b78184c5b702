"""From a file's bytes to UTF-8."""

import gzip
import io
import json
import zlib
from pathlib import Path

from sparring.errors import InputError
from sparring.tables.grid import MAX_BYTES

_OTHER_FORMATS = {
    b"PK\x03\x04": "an Excel workbook or another zip file. Save the sheet as 'CSV UTF-8'",
    b"\xd0\xcf\x11\xe0": "an old Excel workbook. Save the sheet as 'CSV UTF-8'",
    b"PAR1\x15": "a Parquet file. Write it as CSV or JSON Lines",
    b"SQLite format 3\0": "an SQLite database. Write its table as CSV or JSON Lines",
}


def read_utf8(path: Path) -> tuple[bytes, list[str]]:
    """The file's text in UTF-8, without a BOM, and any warnings."""
    data = _read(path)
    if data.startswith(b"\x1f\x8b"):
        data = _unpacked(path, data)
    for signature, advice in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise InputError(f"{path}: this is {advice}.")
    if data.isascii() and b"\0" not in data:
        return data.removesuffix(b"\x1a"), []
    encoding, warnings = json.detect_encoding(data), []
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        if error.reason in ("unexpected end of data", "truncated data") and not data[: error.start].isascii():
            text = data.decode(encoding, "replace")  # cut off inside its last character
        else:
            text = _windows_text(path, data, error)
            warnings.append(f"{path}: not UTF-8, so it was read as Windows-1252. Check that names look right.")
    if text.count("\0", 0, 4096) > min(len(text), 4096) / 50:
        raise InputError(f"{path}: holds NUL bytes, so it is not a text table. Save it as 'CSV UTF-8'.")
    # Joined files keep their BOMs, and DOS tools end a file with Ctrl-Z.
    return text.lstrip("\ufeff").replace("\n\ufeff", "\n").removesuffix("\x1a").encode(), warnings


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            # A pipe has no size until it is read.
            if path.stat().st_size <= MAX_BYTES and len(data := file.read(MAX_BYTES + 1)) <= MAX_BYTES:
                return data
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    raise _too_large(path)


def _unpacked(path: Path, packed: bytes) -> bytes:
    try:
        with gzip.open(io.BytesIO(packed)) as file:
            data = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: cannot be unpacked: {error}.") from None
    if len(data) > MAX_BYTES:
        raise _too_large(path)
    return data


def _too_large(path: Path) -> InputError:
    return InputError(f"{path}: larger than {MAX_BYTES // 2**20} MB. Drop the columns that are not needed.")


def _windows_text(path: Path, data: bytes, error: UnicodeDecodeError) -> str:
    """A file with any UTF-8 letters in it is damaged or mixed: Windows-1252 would garble those."""
    if data.decode("utf-8", "ignore").isascii() and error.encoding == "utf-8":
        text = data.decode("cp1252", "replace")
        if "\ufffd" not in text:
            return text
    line = data.count(b"\n", 0, error.start) + 1
    raise InputError(f"{path}, line {line}: the encoding is mixed, damaged or unknown. Save the file as UTF-8.")
