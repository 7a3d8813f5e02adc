"""Bytes to text and back, so that whatever was not edited keeps its bytes."""

import codecs
import json

from goodvibes_memory.errors import DamagedFileError

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),  # before UTF-16, whose mark it begins with
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)


class Decoded:
    """`exact` encodes back to the same bytes. `text` is for reading, and has the same length.

    They differ where a byte is not UTF-8: it reads as Windows-1252, also in a file that mixes the two.
    """

    def __init__(self, data: bytes, name: str) -> None:
        self.bom, self.codec = next(((bom, codec) for bom, codec in _BOMS if data.startswith(bom)), (b"", ""))
        self.codec = self.codec or json.detect_encoding(data)
        self.has_legacy_bytes = False
        body = data[len(self.bom) :]
        try:
            self.text = self.exact = body.decode(self.codec)
        except UnicodeDecodeError as error:
            if self.codec != "utf-8":
                before = body[: error.start].decode(self.codec, "replace")
                cause = f"not valid {self.codec.upper()}; the file may be cut off"
                raise DamagedFileError(name, before.count("\n") + 1, len(before) - before.rfind("\n"), cause) from None
            self.has_legacy_bytes = True
            self.exact = body.decode("utf-8", "surrogateescape")
            legacy = {0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 256)}
            self.text = self.exact.translate(legacy)

    def encode(self, exact: str) -> bytes:
        return self.bom + exact.encode(self.codec, "surrogateescape")
