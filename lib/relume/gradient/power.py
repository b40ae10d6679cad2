"""What the gradient camera's sensor draws, by the paper's section 3.1."""

SCANNING = 0.0024e-6  # watts for every pixel
DELIVERING = 0.0195e-6  # watts for every active pixel's address
ORDINARY = 300e-12  # joules a pixel a frame, which the paper quotes for an ordinary sensor


def watts(active: float) -> float:
    """For each pixel, when the share `active` of them is on."""
    return SCANNING + active * DELIVERING


def joules(active: float, fps: float = 30) -> float:
    """For each pixel in each frame."""
    return watts(active) / fps
