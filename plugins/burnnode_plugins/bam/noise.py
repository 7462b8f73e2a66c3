"""The post-processing of section 2.3.2, which the paper does not spell out."""

import cv2
import numpy as np

import burnnode as bn

MEDIAN_RADIUS = 0.01  # of the map's side
MIN_REGION = 0.05  # of the largest region


def without_noise(mask: bn.Mask) -> bn.Mask:
    """Smooth away specks and pinholes, then drop the small regions."""
    smooth = cv2.medianBlur(mask.view(np.uint8), 2 * max(1, round(MEDIAN_RADIUS * len(mask))) + 1)
    _, regions, statistics, _ = cv2.connectedComponentsWithStats(smooth)
    areas = statistics[1:, cv2.CC_STAT_AREA]
    return np.append(False, areas >= MIN_REGION * areas.max(initial=0)).take(np.asarray(regions, int))
