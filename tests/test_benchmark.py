import numpy as np
import pytest

from benchmarks import results, workload
from qanet_tf.models.loading import new_network
from tests.support import corpus_of, job_of, random_table


def test_the_arithmetic_of_a_small_qanet_equals_a_count_by_hand():
    flags = "--width=8", "--encoder_convs=1", "--model_blocks=1", "--model_convs=1"
    network = new_network(job_of(*flags).model, random_table(["a"], width=6), has_null=False)
    shapes = {name: variable.shape for name, variable in network.named_variables().items()}
    c, q, d = 20, 5, 8

    def block(tokens, kernel):
        return tokens * (kernel * d + 7 * d * d + 2 * tokens * d)

    by_hand = (c + q) * 6 * d + block(c, 7) + block(q, 7) + 4 * c * q * d + c * 4 * d * d + 3 * block(c, 5) + c * 4 * d
    assert workload.forward_flops(network.settings, shapes, np.array([c]), np.array([q])) == 2 * by_hand


def test_one_pass_counts_the_model_encoder_once_with_its_attention_to_the_question():
    def multiply_adds(*flags):
        network = new_network(job_of("--width=8", "--no_conv", *flags).model, random_table(["a"]), has_null=False)
        shapes = {name: variable.shape for name, variable in network.named_variables().items()}
        return workload.forward_flops(network.settings, shapes, np.array([c]), np.array([q])) / 2

    c, q, d = 20, 5, 8
    one, two = (multiply_adds("--one_pass", "--question_heads=2", f"--model_blocks={n}") for n in (1, 2))
    assert two - one == c * (6 * d * d + 2 * c * d) + (2 * c + 2 * q) * d * d + 2 * c * q * d


def test_the_sweep_reads_contexts_of_the_stated_length():
    dev = corpus_of(*((f"Which {n}?", f"word{n} " * 300) for n in range(30)))
    for length in workload.SWEEP_LENGTHS:
        assert workload.of_length(dev, length).context_lengths.tolist() == [length] * (workload.SWEEP_TOKENS // length)


def test_ratios_pair_the_measurements_of_one_round(tmp_path):
    def contender(name, speeds):
        rest = {"latency_ms": 1, "span_search_percent": 1, "seconds": 2}
        facts = {"parameters": 1, "train_flops": 3e9, "infer_flops": 1e9}
        repeats = [{"train": speed, "infer": 2 * speed} | rest for speed in speeds]
        more = {"warm_up": {"seconds": 9}, "sweeps": [{50: 1.0, 100: 2.0}], "peak_mb": 1}
        return {"repeats": repeats, "facts": facts, "function": name} | more

    raw = {"fast": contender("fast", [40, 10, 30]), "bidaf": contender("bidaf", [10, 5, 6])}
    summary = results.summarise(raw, [240e9, 60e9, 180e9])
    assert summary["ratios"]["fast / bidaf"]["train"] == {"median": 4, "low": 2, "high": 5}
    assert summary["models"]["fast"]["train_percent_of_matrix_rate"]["median"] == pytest.approx(50)
    assert "| fast / bidaf | 4.00 (2.00–5.00) |" in results.tables(summary)
    results.plot(summary, tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
