"""The peer: DistilBERT tuned on SQuAD, under ONNX Runtime, with the settings that make it fastest."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from qanet_tf.config.cores import cores
from qanet_tf.reading.sessions import import_onnxruntime
from qanet_tf.reading.spans import search
from qanet_tf.storage.outputs import atomic
from qanet_tf.teaching.pretrained import PRIVATE

onnxruntime = import_onnxruntime()
os.environ.update(PRIVATE)  # before transformers is imported

NAME = "distilbert/distilbert-base-cased-distilled-squad"
WINDOW, OVERLAP, LONGEST_ANSWER = 384, 128, 30  # subwords, as it was trained


def graphs(folder: Path) -> list[Path]:
    """In float32 with its layers fused; in int8; and in int8 with its layers fused. They are made once."""
    paths = [folder / f"distilbert-{kind}.onnx" for kind in ("plain", "fused", "plain-int8", "fused-int8")]
    if not paths[-1].exists():
        import onnx
        import torch
        import transformers
        from onnxruntime.quantization import quantize_dynamic
        from onnxruntime.transformers.optimizer import optimize_model

        model = transformers.AutoModelForQuestionAnswering.from_pretrained(NAME, attn_implementation="eager").eval()
        names, like = ["input_ids", "attention_mask"], torch.ones(2, 40, dtype=torch.long)
        axes = {name: {0: "B", 1: "T"} for name in names}
        torch.onnx.export(model, (like, like), paths[0], input_names=names, dynamic_axes=axes, dynamo=False)
        optimize_model(str(paths[0]), "bert", model.config.n_heads, model.config.dim).save_model_to_file(str(paths[1]))
        for source, target in zip(paths[:2], paths[2:], strict=True):
            with atomic(target) as partial:
                options = {"DefaultTensorType": onnx.TensorProto.FLOAT}
                # Seven bits, without which x86 overflows where it lacks VNNI.
                quantize_dynamic(source, partial, per_channel=True, reduce_range=True, extra_options=options)
    return paths[1:]


class DistilBert:
    """Many questions go one to a core, with no padding. A single one takes all the cores."""

    def __init__(self, graph: Path) -> None:
        import transformers

        self.tokenizer = transformers.AutoTokenizer.from_pretrained(NAME).backend_tokenizer
        self.tokenizer.enable_truncation(WINDOW, stride=OVERLAP, strategy="only_second")
        self.sessions = {}
        for threads in {1, cores()}:
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = threads
            self.sessions[threads] = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def __call__(self, pairs: list[tuple[str, str]]) -> list[str]:
        if len(pairs) == 1:
            return [self._answer(pairs[0], self.sessions[cores()])]
        with ThreadPoolExecutor(cores()) as pool:
            return list(pool.map(lambda pair: self._answer(pair, self.sessions[1]), pairs))

    def _answer(self, pair: tuple[str, str], session: Any) -> str:
        first_window, candidates = self.tokenizer.encode(*pair), []
        for window in (first_window, *first_window.overflowing):
            ids, start = np.array([window.ids]), window.sequence_ids.index(1)
            logits = np.concatenate(session.run(None, {"input_ids": ids, "attention_mask": np.ones_like(ids)}))
            logits = logits[:, start - 1 : -1].astype(float)
            odds = np.exp(logits)
            odds[:, 0] = 0  # the separator stands in for the null position
            first, last, *_ = search(odds, np.ones(LONGEST_ANSWER)).spans[0]
            text = pair[1][window.offsets[start + first][0] : window.offsets[start + last][1]]
            candidates.append((logits[0, 1 + first] + logits[1, 1 + last], text))
        return max(candidates)[1]
