"""Where in a scan a network found the evidence for a class.

::

    prediction = predictor.predict("scan.nii.gz")
    target = prediction.classes.index(prediction.label)
    maps = explain(predictor.network, prediction.image, target)  # members=[k] for one fold alone

    maps.grad_cam, maps.saliency, maps.guided_grad_cam

Each map is a ``Scan`` on the grid of the network's input, with an affine to the original scan's mm. It runs from 0
to 1, or is all zero where there is no evidence. To draw one over the original scan, or over
``as_scan(prediction.image)``::

    png = alzoo.reports.overlays.overlay_png(scan, maps.grad_cam, alignment=alignment_of(prediction.image))

``explain`` changes nothing in the network, so other threads may score or explain with it meanwhile.
"""

from alzoo.explain.maps import TITLES, Explanation, explain

__all__ = ["TITLES", "Explanation", "explain"]
