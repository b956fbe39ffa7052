"""A small, fast question-answering reader."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qanet_tf.reading.reader import Answer, Reader

__all__ = ["Answer", "Reader"]


def __getattr__(name: str) -> Any:
    # On first use, so that --help does not wait for NumPy.
    if name in __all__:
        from qanet_tf.reading import reader

        return getattr(reader, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
