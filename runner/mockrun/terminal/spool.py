"""A queue of bytes that moves to disk when it grows: memory is bounded, and nothing is lost."""

from collections.abc import Iterator
from typing import IO

from mockrun.model.problem import Trouble

IN_MEMORY = 4 << 20
ON_DISK = 2 << 30


class Spool:
    """Offsets count from the start of the stream."""

    def __init__(self, folder: str) -> None:
        self.end = 0
        self._folder = folder
        self._memory = bytearray()  # the newest bytes
        self._file: IO[bytes] | None = None
        self._file_start = 0
        self._lost_because: str | None = None

    @property
    def _memory_start(self) -> int:
        return self.end - len(self._memory)

    def append(self, data: bytes) -> None:
        self._memory += data
        self.end += len(data)
        if len(self._memory) > IN_MEMORY:
            self._spill()

    def read(self, offset: int, size: int) -> bytes:
        if offset >= self._memory_start:
            start = offset - self._memory_start
            return bytes(self._memory[start : start + size])
        if self._file is None:
            raise Trouble(
                f"Earlier output could not be kept, so this step cannot be judged: "
                f"{self._lost_because}.",
                'Take up the output with an "expect" step while it comes, or send it to a file.',
            )
        self._file.seek(offset - self._file_start)
        return self._file.read(size)

    def blocks(self, size: int) -> Iterator[bytes]:
        """From the start."""
        offset = 0
        while offset < self.end:
            block = self.read(offset, size)
            offset += len(block)
            yield block

    def forget(self, offset: int) -> None:
        """Nothing before `offset` will be read again."""
        if offset >= self._memory_start:
            del self._memory[: offset - self._memory_start]
            self.close()
            self._lost_because = None

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    def _spill(self) -> None:
        """Losing output is an error only for a step that needs it."""
        try:
            if self._file is None and self._lost_because is None:
                from tempfile import TemporaryFile  # most outputs are short

                self._file = TemporaryFile(dir=self._folder, buffering=0)  # noqa: SIM115
                self._file_start = self._memory_start
            if self._file:
                if self.end - self._file_start > ON_DISK:
                    raise OSError(0, "more than 2 GiB of it is waiting")
                self._file.seek(0, 2)
                written = 0
                while written < len(self._memory):
                    written += self._file.write(self._memory[written:])
        except OSError as error:
            self.close()
            self._lost_because = error.strerror
        self._memory.clear()
