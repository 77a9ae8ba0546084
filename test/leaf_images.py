"""Generated images of leaves with a known length, for the perception tests."""

from itertools import product

import cv2
import numpy as np

from crop_severity_ros.synthesis.leaves import draw_leaf
from crop_severity_ros.synthesis.textures import clip_to_uint8, draw_soil, generate_noise

LESION_BGR = (25, 50, 95)


def draw_spotted_leaf(seed, length, spot_count=0):
    """Returns the image and the mask. The spots lie along the midrib."""
    bgr, mask = draw_leaf(random := np.random.default_rng(seed), length)
    for x in np.linspace(0.3 * length, 0.7 * length, spot_count).astype(int).tolist():
        y = int(np.flatnonzero(mask[:, x]).mean())
        # A flat disc of one colour is a sticker, so each spot has a diffuse rim, a paler core and texture.
        spot = np.zeros(mask.shape, bool)
        spot[y, x] = True
        distance = cv2.distanceTransform((~spot).view(np.uint8), cv2.DIST_L2, 5) / (length // 20)
        distance += 0.08 * generate_noise(random, mask.shape, length / 60)
        colour = np.multiply(
            LESION_BGR, (1.5 - 0.6 * distance + 0.1 * generate_noise(random, mask.shape, 2))[..., None]
        )
        opacity = np.clip(5 * (1.1 - distance), 0, 1)[..., None]
        bgr = clip_to_uint8(bgr + opacity * (colour - bgr))
    return bgr, mask


def paste_leaf(image, leaf, x, y):
    bgr, mask = leaf
    image[y : y + len(mask), x : x + mask.shape[1]][mask] = bgr[mask]


def draw_ground(width, height):
    soil = draw_soil(np.random.default_rng(0), 360, 360)
    return np.ascontiguousarray(np.tile(soil, (height // 360 + 1, width // 360 + 1, 1))[:height, :width])


def draw_leaf_grid(background, leaf_length, spotted_index=None):
    """Covers a copy of `background` with separate leaves, in rows. Returns the image and the leaves' centres."""
    image, pitch = background.copy(), round(1.2 * leaf_length)
    leaves = [draw_spotted_leaf(seed, leaf_length) for seed in range(4)]
    origins = product(range(4, image.shape[0] - pitch, pitch), range(4, image.shape[1] - pitch, pitch))
    centres = []
    for index, (y, x) in enumerate(origins):
        leaf = draw_spotted_leaf(0, leaf_length, 3) if index == spotted_index else leaves[index % 4]
        paste_leaf(image, leaf, x, y)
        centres.append((x + leaf_length // 2, y + len(leaf[1]) // 2))
    return image, centres
