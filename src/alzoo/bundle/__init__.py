"""Find a bundle, and read its configs, weights and card."""

from alzoo.bundle.weights import trained_classes, trained_members

__all__ = ["trained_classes", "trained_members"]
