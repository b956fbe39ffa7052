"""Layers assembled into readers, and what runs them on each backend."""
