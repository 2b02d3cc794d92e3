"""Writes perf.data for the tests. It is made from the format alone and shares no code with core/.

    c = Capture()                   # or Capture(form="pipe", byte_order="big")
    c.event("cycles", sample_type="ip tid time period")
    c.comm(7, 7, "app", time=1)
    c.sample(ip=0x1000, pid=7, time=2, period=10)
    c.hostname("box")
    c.write("perf.data")

    wire.py                 integers, bitfields and strings in one byte order
    attr.py, sample.py      an event, and its samples and sample_id trailers
    stream.py               a run of records; compression (with zstd.py); SPLIT
    *_records.py            a method for each record type
    common_features.py      the features that most captures have
    capture.py              the container: file, pipe or directory

To add to it, put a module beside these whose functions take the capture and call its pack(),
record() and feature(). A test then says `from builder import MODULE`; nothing here changes.
"""

from .attr import Attr
from .capture import Capture
from .sample import CONTEXT_KERNEL, CONTEXT_USER, CONTEXT_USER_DEFERRED, branch, counter
from .stream import Record, Stream
from .wire import Wire, cstring, pad

__all__ = [
    "Attr", "Capture", "Record", "Stream", "Wire", "branch", "counter", "cstring", "pad",
    "CONTEXT_KERNEL", "CONTEXT_USER", "CONTEXT_USER_DEFERRED",
]
