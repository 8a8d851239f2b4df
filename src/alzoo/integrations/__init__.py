"""Adapters for MONAI Label and MONAI Deploy. Each needs its own environment, so nothing is imported here."""
