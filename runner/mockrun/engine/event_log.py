"""The events of one scenario, within bounds."""

from collections import Counter, deque

from mockrun.model import events
from mockrun.model.events import Event
from mockrun.text.masking import Masker

MOST_BYTES = 2 << 20  # of input and output
MOST_BYTES_OF_A_PASS = 256 << 10  # a run holds thousands of those
_OVERHEAD = 100  # what an event is counted as, beside its data
_MOST_OTHERS = 20_000

_Traffic = events.Input | events.OutputRead
_Ruling = events.Failed | events.FailureCleared | events.Doubted | events.Noted


class EventLog:
    def __init__(self, is_traced: bool) -> None:
        """Unless it `is_traced`, only what the verdict needs is kept."""
        self.is_traced = is_traced
        self.rulings: list[Event] = []
        self._others: deque[Event] = deque(maxlen=_MOST_OTHERS)
        self._traffic: deque[_Traffic] = deque()
        self._size = 0
        self._dropped: Counter[int] = Counter()

    def emit(self, event: Event) -> None:
        if isinstance(event, _Ruling):
            self.rulings.append(event)
        elif not self.is_traced:
            return
        elif isinstance(event, _Traffic):
            self._traffic.append(event)
            self._size += len(event.data) + _OVERHEAD
            self._drop_down_to(MOST_BYTES)
        else:
            self._others.append(event)

    def _drop_down_to(self, size: int) -> None:
        while self._size > size:
            oldest = self._traffic.popleft()
            self._size -= len(oldest.data) + _OVERHEAD
            self._dropped[oldest.program] += len(oldest.data)

    def trace(self, masker: Masker, has_passed: bool) -> tuple[Event, ...]:
        """In the order of time. Input and output are masked here, and the rest with the result."""
        if not self.is_traced:
            return ()
        if has_passed:
            self._drop_down_to(MOST_BYTES_OF_A_PASS)
        traffic = _masked(list(self._traffic), masker)
        cut_at = traffic[0].at if traffic else 0.0
        cuts = [events.OutputDropped(cut_at, *each) for each in self._dropped.items()]
        every: list[Event] = [*self._others, *cuts, *traffic, *self.rulings]
        return tuple(sorted(every, key=lambda event: event.at))


def _masked(traffic: list[_Traffic], masker: Masker) -> list[_Traffic]:
    """A secret can lie across several reads, so each stream is masked whole and then cut again."""
    if not masker:
        return traffic
    streams: dict[tuple[int, str], list[_Traffic]] = {}
    for event in traffic:
        name = event.stream if isinstance(event, events.OutputRead) else "input"
        streams.setdefault((event.program, name), []).append(event)
    masked: list[_Traffic] = []
    for stream in streams.values():
        data = masker.raw(b"".join(event.data for event in stream))
        start = 0
        for event in stream:
            masked.append(event._replace(data=data[start : start + len(event.data)]))
            start += len(event.data)
    return sorted(masked, key=lambda event: event.at)
