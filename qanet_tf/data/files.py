"""Question files become examples."""

import gzip
import json
import logging
import zlib
from pathlib import Path
from typing import Any, Literal

from qanet_tf.config.errors import UserError
from qanet_tf.data.answers import locate
from qanet_tf.data.examples import Example

log = logging.getLogger(__name__)


def read_json(path: Path) -> Any:
    try:
        data = path.read_bytes()
        return json.loads((gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).decode("utf-8-sig"))
    except OSError as error:
        raise UserError(f"{path}: {error.strerror or error}.") from None
    except (ValueError, EOFError, RecursionError, zlib.error) as error:
        raise UserError(f"{path}: not valid JSON: {error}.") from None


def read_examples(path: Path, need: Literal["questions", "answers", "spans"], skip_bad: bool = False) -> list[Example]:
    examples, repaired, skipped = [], 0, 0
    for article in read_json(path)["data"]:
        for paragraph in article["paragraphs"]:
            context = paragraph["context"]
            for qa in paragraph["qas"]:
                name, answers, start = str(qa["id"]), None, None
                if need != "questions":
                    if "answers" not in qa:
                        raise UserError(f"{path}, question {name}: no answers are given. Use a labelled file.")
                    answers = tuple(answer["text"] for answer in qa["answers"])
                if need == "spans" and answers:
                    answers = (answers[0].strip(), *answers[1:])
                    stated = qa["answers"][0].get("answer_start")
                    start = locate(answers[0], context, stated)
                    if start is None and skip_bad:
                        skipped += 1
                        continue
                    if start is None:
                        raise UserError(
                            f'{path}, question {name}: the answer "{answers[0]}" is not in its paragraph. '
                            "Fix it, or pass --skip_bad_examples."
                        )
                    repaired += start != stated
                examples.append(Example(name, qa["question"], context, answers, start, article.get("title", "")))
    if repaired or skipped:
        log.warning("%s: repaired %d offsets, skipped %d examples.", path, repaired, skipped)
    if not examples:
        raise UserError(f"{path}: holds no questions.")
    return examples
