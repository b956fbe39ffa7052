"""Layers assembled into readers, and what runs them on each backend."""

from qanet_tf.config.backend import start_keras

start_keras()
