"""Where in a scan a network found the evidence for a class.

``alzoo.scoring.explaining.Explainer`` goes from a score to every map, picture and page. Its parts are here::

    prediction = predictor.predict("scan.nii.gz")
    target = prediction.classes.index("DAT")

    reference = healthy_reference(predictor.preprocessing, prediction.scan, prediction.image)
    attribution = integrated_gradients(LogOdds(predictor.network, prediction.image, target), reference)
    grad_cam = explain(predictor.network, prediction.image, target).grad_cam

Each map is a ``Scan`` on the grid of the network's input, with an affine to the original scan's mm. Nothing in the
network is changed, so other threads may score or explain with it meanwhile.
"""

from alzoo.explain.attribution import Attribution, integrated_gradients
from alzoo.explain.log_odds import LogOdds
from alzoo.explain.maps import Explanation, explain
from alzoo.explain.reference import healthy_reference

ATTRIBUTION = "attribution"
TITLES = {
    ATTRIBUTION: "Integrated gradients",
    "grad_cam": "Grad-CAM",
    "saliency": "Guided backpropagation",
    "guided_grad_cam": "Guided Grad-CAM",
}

__all__ = [
    "ATTRIBUTION",
    "TITLES",
    "Attribution",
    "Explanation",
    "LogOdds",
    "explain",
    "healthy_reference",
    "integrated_gradients",
]
