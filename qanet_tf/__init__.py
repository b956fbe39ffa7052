"""A small, fast question-answering reader."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qanet_tf.reading.documents import Documents
    from qanet_tf.reading.pipelines import pipeline
    from qanet_tf.reading.reader import Answer, Reader
    from qanet_tf.reading.search import Hit

__all__ = ["Answer", "Documents", "Hit", "Reader", "pipeline"]
_MODULES = {"Answer": "reader", "Documents": "documents", "Hit": "search", "Reader": "reader", "pipeline": "pipelines"}


def __getattr__(name: str) -> Any:
    # On first use, so that --help does not wait for NumPy.
    if name in __all__:
        return getattr(importlib.import_module(f"qanet_tf.reading.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
