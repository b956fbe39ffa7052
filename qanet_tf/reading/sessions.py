"""ONNX Runtime's sessions: opened with its telemetry off, and opened again in a forked process."""

import ctypes
import os
import threading
import weakref
from typing import Any


class RejectedGraph(RuntimeError):
    """The installed ONNX Runtime cannot load a graph, which may use an operator that it has dropped."""


def import_onnxruntime() -> Any:
    """The only way that this project imports it: its official builds send telemetry to Microsoft by default."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read during the first import
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # where the user's program has imported it first
    return onnxruntime


def open_session(graph: bytes, threads: int) -> Any:
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    options.enable_mem_pattern = False  # it keeps a plan for each shape of batch, and shapes rarely repeat
    try:
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"], enable_fallback=False)
    except MemoryError:
        raise
    except Exception as error:  # its errors have no base class of their own
        raise RejectedGraph(f"ONNX Runtime {onnxruntime.__version__} rejects the graph: {error}") from error


class Sessions:
    """The sessions of one graph: one for each number of threads that this process asks for."""

    def __init__(self, graph: bytes) -> None:
        self._graph, self._lock = graph, threading.Lock()
        self._by_threads: dict[int, Any] = {}
        _ALL.add(self)

    def get(self, threads: int) -> Any:
        with self._lock:
            if threads not in self._by_threads:
                self._by_threads[threads] = open_session(self._graph, threads)
            return self._by_threads[threads]

    def abandon(self) -> None:
        """A forked child has its parent's sessions and locks, but none of the threads that they wait for."""
        for session in self._by_threads.values():
            # Freeing one would wait for those threads too, so it gets a reference that outlasts the interpreter.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))
        self._by_threads, self._lock = {}, threading.Lock()


def _abandon_all() -> None:
    for sessions in _ALL:
        sessions.abandon()


_ALL: weakref.WeakSet[Sessions] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_all)
