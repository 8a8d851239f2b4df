"""Refuse what a model trained on T1 heads must not score."""

from alzoo.errors import ScanRefused
from alzoo.imaging.alignment import Alignment, align
from alzoo.imaging.scan import Scan


def check_head(scan: Scan, *, skull: bool = True) -> Alignment:
    """Align a scan, or raise ``ScanRefused`` with the reason."""
    alignment = align(scan)
    if alignment.correlation < 0.3:
        raise ScanRefused(scan.name, "it does not look like a T1-weighted head. Use the 3D T1 series.")
    return alignment
