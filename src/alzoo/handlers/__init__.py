"""Ignite metrics and handlers, for any engine."""
