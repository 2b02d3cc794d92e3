"""One zstd stream that is flushed but never ended, as perf writes it."""

import ctypes

FLUSH = 1


class Buffer(ctypes.Structure):
    _fields_ = [("data", ctypes.c_void_p), ("size", ctypes.c_size_t), ("position", ctypes.c_size_t)]


class Compressor:
    def __init__(self):
        self.library = ctypes.CDLL("libzstd.so.1")
        self.library.ZSTD_createCCtx.restype = ctypes.c_void_p
        self.library.ZSTD_compressStream2.restype = ctypes.c_size_t
        self.context = ctypes.c_void_p(self.library.ZSTD_createCCtx())

    def flush(self, data):
        """Returns what a decoder needs to give back `data`, after all earlier results."""
        source = ctypes.create_string_buffer(data, len(data))
        target = ctypes.create_string_buffer(2 * len(data) + 1024)
        reading = Buffer(ctypes.addressof(source), len(source), 0)
        writing = Buffer(ctypes.addressof(target), len(target), 0)
        status = self.library.ZSTD_compressStream2(self.context, ctypes.byref(writing), ctypes.byref(reading), FLUSH)
        if status != 0:
            raise RuntimeError(f"zstd did not flush: {status:#x}")
        return target.raw[:writing.position]
