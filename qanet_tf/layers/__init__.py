"""Keras layers, one idea a file. Axes: B batch, C context tokens, Q question tokens, T either, D width, H heads."""

from qanet_tf.config.backend import start_keras

start_keras()
