"""Detail for an enlarged picture, from the enlarged middles of the neighbouring exposures.

Their pixels fell on other parts of the scene, so what enlarging had to guess in one, another may have measured.
"""

from collections.abc import Iterable

import cv2
import numpy as np

_MOST_WEIGHT = 0.7  # beside the picture's own 1
_ALIKE = 0.04  # of white: the difference at which that is halved
_FINE = 2  # σ, in large pixels, of what counts as detail


def borrowed(large: np.ndarray, others: Iterable[np.ndarray], steps: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """The N×h×w×2 `steps` lead from the small picture's pixels to the same points in N `others`, with N×h×w `trust`."""
    size, scale = large.shape[::-1], len(large) // trust.shape[1]
    differences, weights = [], []
    for other, step, its_trust in zip(others, steps, trust, strict=True):
        far, how = cv2.resize(scale * step, size), cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
        difference = cv2.remap(other, far, None, how, borderMode=cv2.BORDER_REPLICATE) - large  # type: ignore[call-overload]
        power = cv2.resize(np.square(difference), its_trust.shape[::-1], interpolation=cv2.INTER_AREA)
        differences.append(difference)
        weights.append(_MOST_WEIGHT * its_trust / (1 + cv2.GaussianBlur(power, (0, 0), 1) / _ALIKE**2))
    change = np.zeros_like(large)
    for difference, weight in zip(differences, weights, strict=True):
        cv2.accumulateProduct(difference, cv2.resize(weight / (1 + sum(weights)), size), change)
    return large + (change - cv2.GaussianBlur(change, (0, 0), _FINE))
