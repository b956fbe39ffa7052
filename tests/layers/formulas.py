"""The papers' formulas in plain NumPy, for one example with no padding. `w` maps weight names to arrays."""

import numpy as np


def under(w, prefix):
    return {name.removeprefix(f"{prefix}/"): array for name, array in w.items() if name.startswith(f"{prefix}/")}


def softmax(x, axis=-1):
    e = np.exp(x - x.max(axis, keepdims=True))
    return e / e.sum(axis, keepdims=True)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def relu(x):
    return np.maximum(x, 0)


def dense(x, w, name):
    return x @ w[f"{name}/kernel"] + w.get(f"{name}/bias", 0)


def norm(x, centre=True):
    x = x - x.mean(-1, keepdims=True) * centre
    return x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-6)


def neighbourhoods(x, size):
    """[T, size, D]"""
    padded = np.pad(x, (((size - 1) // 2, size // 2), (0, 0)))
    return np.stack([padded[t : t + size] for t in range(len(x))])


def separable_conv(x, w):
    taps = w["depthwise"][:, 0, :, 0]
    return relu(dense((neighbourhoods(x, len(taps)) * taps).sum(1), w, "pointwise"))


def self_attention(x, w, heads):
    parts = x @ w["queries"] + w["query_bias"], x @ w["keys"], x @ w["values"]
    distance, outputs = abs(np.arange(len(x))[:, None] - np.arange(len(x))), []
    for head, (q, k, v) in enumerate(zip(*(np.split(part, heads, axis=1) for part in parts), strict=True)):
        slope = np.exp(w["log_slope"][head]) if "log_slope" in w else 0
        outputs.append(softmax(q @ k.T / np.sqrt(q.shape[1]) - slope * distance) @ v)
    return np.hstack(outputs) @ w["merge"] + w["bias"]


def positions(length, width):
    angles = np.arange(length)[:, None] / 10_000 ** (np.arange(0, width, 2) / width)
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(length, width)


def encoder_block(x, w, settings):
    scale, centre = settings.residual_scale, settings.norm == "layer"
    if settings.positions == "sinusoid":
        x = x + positions(*x.shape)
    for name in sorted({name.split("/")[0] for name in w if name.startswith("conv")}):
        x = x + scale * separable_conv(norm(x, centre), under(w, name))
    x = x + scale * self_attention(norm(x, centre), under(w, "attention"), settings.heads)
    return x + scale * dense(relu(dense(norm(x, centre), w, "feed_forward/up")), w, "feed_forward/down")


def trilinear_attention(c, q, w):
    weight = np.concatenate([w["context_weight"], w["question_weight"], w["product_weight"]])
    s = np.array([[weight @ np.concatenate([ci, qj, ci * qj]) for qj in q] for ci in c])
    a, b = softmax(s, 1) @ q, softmax(s, 1) @ softmax(s, 0).T @ c
    return np.hstack([c, a, c * a, c * b])


def lstm_step(x, h, c, w):
    i, f, g, o = np.split(x @ w["kernel"] + h @ w["recurrent_kernel"] + w["bias"], 4)
    c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
    return sigmoid(o) * np.tanh(c), c


def gru_step(x, h, _, w):
    xz, xr, xn = np.split(x @ w["kernel"] + w["bias"][0], 3)
    hz, hr, hn = np.split(h @ w["recurrent_kernel"] + w["bias"][1], 3)
    z = sigmoid(xz + hz)
    return z * h + (1 - z) * np.tanh(xn + sigmoid(xr + hr) * hn), None


def birnn(x, w, kind):
    def run(rows, w):
        h = c = np.zeros(len(w["recurrent_kernel"]))
        for row in rows:
            h, c = {"lstm": lstm_step, "gru": gru_step}[kind](row, h, c, w)
            yield h

    forwards = list(run(x, under(w, f"forwards/{kind}_cell")))
    return np.hstack([forwards, list(run(x[::-1], under(w, f"backwards/{kind}_cell")))[::-1]])
