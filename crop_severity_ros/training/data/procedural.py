"""Procedural leaves and backgrounds with training labels. Each is generated on first use, from its index."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from crop_severity_ros.arrays import Bools, Bytes
from crop_severity_ros.datasets.sample import LEAF_CHANNEL, LESION_CHANNEL, PROBABILITY_SCALE, Sample, is_positive
from crop_severity_ros.synthesis.compositing import Cutout
from crop_severity_ros.synthesis.leaves import draw_leaf
from crop_severity_ros.synthesis.lesions import SYMPTOMS, paint_lesions
from crop_severity_ros.synthesis.succulents import draw_succulent_section
from crop_severity_ros.synthesis.textures import clip_to_uint8, draw_soil, generate_noise

_BROAD_LEAF_COUNT, _SUCCULENT_COUNT, _BACKGROUND_COUNT = 400, 1200, 150
_BROAD_LEAF_LENGTH, _SUCCULENT_LENGTH, _BACKGROUND_SIDE = 200, 300, 400
_SECTION_LENGTH = 520
_NECROSIS_BGR = ((45, 70, 105), (90, 130, 170), (105, 120, 155), (40, 48, 62), (140, 160, 180))


def paint_random_lesions(random: Generator, bgr: Bytes, labels: Bytes, leaf_length: float, succulent: bool) -> None:
    """Paints one symptom. A succulent gets no pale flecks, which look like its own variegation."""
    names = [name for name in SYMPTOMS if name != "mildew" and not (succulent and name == "fleck")]
    symptom = SYMPTOMS[names[random.integers(len(names))]]
    count, leaf = int(random.integers(1, symptom.max_count + 1)), is_positive(labels[..., LEAF_CHANNEL])
    labels[paint_lesions(random, bgr, leaf, symptom, count, leaf_length), LESION_CHANNEL] = PROBABILITY_SCALE


def _paint_dieback(random: Generator, bgr: Bytes, leaf: Bools) -> tuple[Bools, Bools]:
    """Paints necrosis from the tip, which may be broken off. Returns the masks of the remaining leaf and necrosis."""
    position = np.linspace(0, 1, leaf.shape[1]) + random.uniform(0.005, 0.03) * generate_noise(random, leaf.shape, 8)
    end = float(random.choice([2, random.uniform(0.55, 0.9)]))
    depth = position - min(end, 1) + np.exp(random.uniform(*np.log([0.03, 0.5])))
    fibres = cv2.resize(generate_noise(random, (len(leaf), int(random.integers(15, 90))), 2), leaf.shape[::-1])
    colour = np.array(_NECROSIS_BGR[random.integers(len(_NECROSIS_BGR))]) * random.normal(1, 0.05, 3)
    rim = random.uniform(0, 0.7) * np.exp(-((depth / random.uniform(0.01, 0.05)) ** 2))
    shading = random.uniform(0.7, 1.2) * (1 + random.uniform(0.05, 0.22) * fibres) * (1 - rim)
    opacity = np.clip(depth / random.uniform(0.005, 0.04) + 0.5, 0, 1)[..., None]
    bgr[:] = clip_to_uint8(bgr + opacity * (colour * shading[..., None] - bgr))
    return leaf & (position < end), leaf & (position < end) & (depth > 0)


@cache
def _create_leaf(index: int, succulent: bool, diseased: bool) -> Cutout:
    random = np.random.default_rng([index, int(succulent), int(diseased)])
    length = _SUCCULENT_LENGTH if succulent else _BROAD_LEAF_LENGTH
    bgr, leaf = draw_leaf(random, length, succulent)
    labels = np.zeros_like(bgr)
    labels[leaf, LEAF_CHANNEL] = PROBABILITY_SCALE
    if diseased and random.random() < (0.5 if succulent else 0.12):
        leaf, necrosis = _paint_dieback(random, bgr, leaf)
        labels[necrosis, LESION_CHANNEL] = PROBABILITY_SCALE
    elif diseased:
        paint_random_lesions(random, bgr, labels, length * (0.4 if succulent else random.uniform(0.7, 1.5)), succulent)
    return Cutout(bgr, leaf, labels)


def sample_procedural_leaf(random: Generator, succulent: bool, diseased: bool) -> Cutout:
    return _create_leaf(int(random.integers(_SUCCULENT_COUNT if succulent else _BROAD_LEAF_COUNT)), succulent, diseased)


@cache
def _create_succulent_section(index: int) -> Cutout:
    random = np.random.default_rng(index)
    bgr, leaf = draw_succulent_section(random, int(random.integers(120, 420)), _SECTION_LENGTH)
    labels = np.zeros_like(bgr)
    labels[leaf, LEAF_CHANNEL] = PROBABILITY_SCALE
    return Cutout(bgr, leaf, labels)


def sample_succulent_section(random: Generator, with_dieback: bool) -> Cutout:
    section = _create_succulent_section(int(random.integers(_SUCCULENT_COUNT)))
    if not with_dieback:
        return section
    bgr, labels = section.bgr.copy(), section.labels.copy()
    leaf, necrosis = _paint_dieback(random, bgr, section.mask)
    labels[necrosis, LESION_CHANNEL] = PROBABILITY_SCALE
    return Cutout(bgr, leaf, labels)


@cache
def _create_background(index: int) -> Sample:
    random, shape = np.random.default_rng(index), (_BACKGROUND_SIDE, _BACKGROUND_SIDE)
    if random.random() < 0.6:
        colour = np.array([70, 92, 118]) * random.normal(1, 0.08, 3) * random.uniform(0.6, 1.6)
        bgr = draw_soil(random, *shape, tuple(colour))
    else:
        colour = random.uniform(15, 240) * (1 + random.normal(0, 0.15) * np.array([1, 0, -1]))
        colour[1] = min(colour[1], colour[[0, 2]].mean())
        streaks = generate_noise(random, (shape[0], int(random.integers(10, 400))), random.uniform(2, 30))
        relief = random.uniform(0, 22) * cv2.resize(streaks, shape) + 10 * generate_noise(random, shape, 150)
        bgr = clip_to_uint8(colour + relief[..., None])
    return Sample("background", bgr, np.zeros_like(bgr))


def sample_procedural_background(random: Generator) -> Sample:
    """Returns soil, or a surface such as mulch film, a bench or a wall."""
    return _create_background(int(random.integers(_BACKGROUND_COUNT)))


def draw_straw(random: Generator, scene: Sample) -> None:
    colour, side = np.array([110, 165, 195]) * random.normal(1, 0.06, 3), len(scene.bgr)
    max_thickness = int(random.integers(2, 8))
    for start in random.uniform(0, side, (random.integers(20, 400), 2)):
        ends = np.rint([start, start + random.normal(0, 50, 2)]).astype(int).tolist()
        thickness = int(random.integers(1, max_thickness))
        cv2.line(scene.bgr, ends[0], ends[1], (colour * random.uniform(0.4, 1.25)).tolist(), thickness)
        cv2.line(scene.labels, ends[0], ends[1], (0, 0, 0), thickness)
