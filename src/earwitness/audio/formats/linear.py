"""Linear PCM. FFmpeg misreads RIFX, 64-bit integers and 24 valid bits in 32, and libsndfile lacks the second."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from earwitness.audio.events import CHUNK_FRAMES, Chunk, Event, Storage
from earwitness.audio.formats.file import File, Order
from earwitness.audio.recording import Recording, check_limits
from earwitness.base.types import Array

SPDIF_SYNC = b"\x72\xf8\x1f\x4e"  # Dolby or DTS frames that pose as PCM
INTEGER, FLOAT, EXTENSIBLE = 1, 3, 0xFFFE


@dataclass(frozen=True)
class Linear:
    """`kind` is s, u or f, and `width` counts a sample's bytes. `spare_bits` lie above its value."""

    kind: str
    width: int
    order: Order
    rate: int
    channels: int
    spare_bits: int = 0

    @property
    def codec(self) -> str:
        """FFmpeg's name for these samples."""
        return f"pcm_{self.kind}{8 * self.width}" + (f"{self.order[0]}e" if self.width > 1 else "")

    def floats(self, stored: bytes) -> Array:
        """Return whole frames as float32, (frames, channels)."""
        sign = "<" if self.order == "little" else ">"
        dtype = f"{sign}{'i' if self.kind == 's' else self.kind}{4 if self.width == 3 else self.width}"
        if self.width == 3:  # four bytes at every third, of which the lowest is the neighbour's
            padded = b"\0" + stored if self.order == "little" else stored + b"\0"
            values = np.ndarray(len(stored) // 3, dtype, padded, strides=3) >> 8 << 8
        else:
            values = np.frombuffer(stored, dtype)
        if self.spare_bits:
            values = values << self.spare_bits
        with np.errstate(over="ignore", invalid="ignore"):  # the timeline blanks what is not a number
            samples = Recording(values.reshape(-1, self.channels), self.rate).floats()
        return samples if samples.flags.writeable else samples.copy()

    def events(self, file: File, data: range, container: str) -> Iterator[Event]:
        """Read the whole frames in `data`."""
        check_limits(file.name, sample_rate=self.rate, channels=self.channels, duration_s=0)
        frame = self.width * self.channels
        end = data.stop - len(data) % frame
        yield Storage(container, self.codec, 8 * frame * self.rate, len(data) / frame / self.rate)
        for start in range(data.start, end, CHUNK_FRAMES * frame):
            yield Chunk(self.floats(file.read(start, min(CHUNK_FRAMES * frame, end - start))), self.rate)


def in_wav(file: File, fmt: bytes, order: Order, data: range) -> Linear | None:
    """Read a WAV file's `fmt ` chunk. None stands for samples that are not linear PCM."""
    fields = ((0, 2), (2, 4), (4, 8), (12, 14), (14, 16), (24, 28))
    tag, channels, rate, align, bits, subformat = (int.from_bytes(fmt[a:b], order) for a, b in fields)
    extensible = tag == EXTENSIBLE
    if extensible:
        tag = subformat if subformat < 1 << 16 else subformat >> 16  # sox writes only two bytes of it big-endian
    width = -(-bits // 8)
    cool_edit_float = not extensible and bits in (24, 32) and align == 4 * channels and fmt[16:] == b"\x02\0\x01\0"
    if width not in {INTEGER: (1, 2, 3, 4, 8), FLOAT: (4, 8)}.get(tag, ()) or cool_edit_float:
        return None
    if width == 2 and SPDIF_SYNC in file.read(data.start, 4_096):
        return None
    spare_bits = 0
    if width == 3 and align == 4 * channels:
        width, spare_bits = 4, 8 * _is_in_low_bytes(file, data, order)
    return Linear("f" if tag == FLOAT else "u" if width == 1 else "s", width, order, rate, channels, spare_bits)


def _is_in_low_bytes(file: File, data: range, order: Order) -> bool:
    """ALSA puts 24 bits at the bottom of four bytes, and others at the top. Only the samples tell which."""
    lowest = slice(0 if order == "little" else 3, None, 4)
    places = range(data.start, data.stop, max(len(data) // 256, 1_024) * 4)
    return any(any(file.read(place, min(4_096, data.stop - place))[lowest]) for place in places)
