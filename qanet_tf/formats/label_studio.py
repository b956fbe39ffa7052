"""Label Studio's full JSON export, as flat rows. Its other exports are flat already."""

from typing import Any

from qanet_tf.formats.fields import Fields, column_name


def is_task(record: Fields) -> bool:
    return isinstance(data := record.get("data"), dict) and "question" in map(column_name, data)


def task_row(task: Fields) -> Fields:
    """The marked spans are the answers, and a task that was submitted with nothing marked has none.

    One that nobody annotated, or that has only labels of other kinds, is left without a label.
    """
    row = {"id": task.get("id")} | task["data"]
    submitted = [each for each in _objects(task.get("annotations")) if not each.get("was_cancelled")]
    values = _objects([result.get("value") for each in submitted for result in _objects(each.get("result"))])
    spans = [value for value in values if "start" in value]
    return row | {"answers": spans} if spans or (submitted and not values) else row


def _objects(items: Any) -> list[Fields]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
