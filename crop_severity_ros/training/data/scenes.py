"""Composes training scenes: crops and mosaics of photos, and leaves pasted onto backgrounds."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import cv2
import numpy as np
from numpy.random import Generator

from crop_severity_ros.datasets.sample import (
    INSTANCE_CHANNEL,
    LEAF_CHANNEL,
    LESION_CHANNEL,
    MAX_INSTANCES,
    PROBABILITY_SCALE,
    Sample,
    is_positive,
)
from crop_severity_ros.synthesis import distractors, surface_effects
from crop_severity_ros.synthesis.compositing import Cutout, paste_cutout
from crop_severity_ros.synthesis.textures import clip_to_uint8, generate_noise
from crop_severity_ros.training.config import SceneConfig, SceneType, Source
from crop_severity_ros.training.data.cutouts import compute_solidity, extract_cutouts, resize_cutout
from crop_severity_ros.training.data.lesion_pasting import extract_lesions, paste_lesions, select_leaf
from crop_severity_ros.training.data.procedural import (
    draw_straw,
    paint_random_lesions,
    sample_procedural_background,
    sample_procedural_leaf,
    sample_succulent_section,
)

Item = TypeVar("Item")
_MIN_SOLIDITY = 0.86
_MAX_BED_LEAVES = 400
_DISTRACTORS = (
    (distractors.draw_hand, 0.5, 2.2),
    (distractors.draw_cloth, 0.4, 1.8),
    (distractors.draw_flower, 0.12, 0.8),
    (distractors.draw_tag, 0.1, 0.8),
)
"""Each generator with its range of scales."""


def _choose(random: Generator, items: Sequence[Item], weights: Sequence[float] | None = None) -> Item:
    return items[random.choice(len(items), p=None if weights is None else np.divide(weights, sum(weights)))]


def _sample_log_uniform(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def sample_crop(random: Generator, sample: Sample, side: int, scale: float) -> Sample:
    """Returns a randomly rotated and mirrored square crop at `scale`, padded with plain background."""
    if scale < 0.7:
        sample, scale = sample.rescale(scale / 0.9), 0.9
    size = np.array(sample.bgr.shape[1::-1])
    centre = (size - 1) / 2 + np.clip(random.uniform(-1.2, 1.2, 2), -1, 1) * np.abs(size - side / scale) / 2
    angle_degrees = 90 * random.integers(4) + (random.uniform(-45, 45) if random.random() < 0.35 else 0)
    stretch = np.exp(random.normal(0, 0.08))
    transform = cv2.getRotationMatrix2D((0, 0), angle_degrees, scale)
    transform *= np.array([[stretch * random.choice([-1, 1])], [1 / stretch]])
    transform[:, 2] = (side - 1) / 2 - transform[:, :2] @ centre
    return Sample(
        sample.name,
        cv2.warpAffine(sample.bgr, transform, (side, side), borderValue=distractors.sample_colour(random).tolist()),
        cv2.warpAffine(sample.labels, transform, (side, side), flags=cv2.INTER_NEAREST),
    )


def _paste_leaf(
    scene: Sample, leaf: Cutout, index: int, centre: Sequence[float], angle_degrees: float, length: float, shadow: float
) -> None:
    labels = leaf.labels.copy()
    labels[..., INSTANCE_CHANNEL] = MAX_INSTANCES + 1 + index % (255 - MAX_INSTANCES)
    cutout, scale = Cutout(leaf.bgr, leaf.mask, labels), length / max(leaf.mask.shape)
    paste_cutout(scene.bgr, scene.labels, cutout, (centre[0], centre[1]), angle_degrees, scale, shadow)


class SceneSampler:
    """Samples scenes as `config` weights them. `input_pixels` is the area at which the model sees a close-up."""

    def __init__(self, samples: list[Sample], config: SceneConfig, input_pixels: int) -> None:
        self._config, self._input_pixels = config, input_pixels
        groups = [(source, [sample for sample in samples if source.matches(sample.name)]) for source in config.sources]
        self._sources = [(source, photos) for source, photos in groups if photos]
        self._backgrounds = [photos for source, photos in self._sources if source.background]
        self._lesions: list[Cutout] = []
        self._fruit: list[Cutout] = []
        self._leaves: dict[bool, list[tuple[float, list[Cutout]]]] = {False: [], True: []}
        """Each source's cutout weight and cutouts, by whether they are diseased."""
        with ThreadPoolExecutor() as pool:
            for source, photos in self._sources:
                if source.lesion_donor:
                    self._lesions += [lesion for lesions in pool.map(extract_lesions, photos) for lesion in lesions]
                if source.cutout_weight:
                    self._add_cutouts(source, [item for items in pool.map(extract_cutouts, photos) for item in items])

    def _add_cutouts(self, source: Source, cutouts: list[Cutout]) -> None:
        leaves: dict[bool, list[Cutout]] = {False: [], True: []}
        for cutout in cutouts:
            labels = cutout.labels[cutout.mask]
            if not labels[:, LEAF_CHANNEL].any():
                self._fruit.append(Cutout(cutout.bgr, cutout.mask, np.zeros_like(cutout.labels)))
            elif compute_solidity(cutout) > _MIN_SOLIDITY:
                leaves[bool(np.mean(labels[:, LESION_CHANNEL] > PROBABILITY_SCALE // 2) > 0.001)].append(cutout)
        for diseased, group in leaves.items():
            if group:  # The factor keeps a handful of cutouts from being repeated as often as a large group.
                self._leaves[diseased].append((source.cutout_weight * min(len(group) / 100, 1), group))

    def sample_scene(self, random: Generator, side: int) -> Sample:
        composers: dict[SceneType, Callable[[Generator, int], Sample]] = {
            "photo": self._compose_photo,
            "mosaic": self._compose_mosaic,
            "bed": self._compose_bed,
            "distant_bed": self._compose_distant_bed,
            "single_leaf": self._compose_single_leaf,
            "succulents": self._compose_succulents,
            "succulent_macro": self._compose_succulent_macro,
            "background": self._compose_background,
        }
        weights = self._config.scene_weights
        scene = composers[_choose(random, list(weights), list(weights.values()))](random, side)
        self._add_hard_negatives(random, scene)
        if random.random() < 0.25:
            encoded = cv2.imencode(".jpg", scene.bgr, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(40, 95))])[1]
            scene.bgr[:] = cv2.imdecode(encoded, cv2.IMREAD_COLOR)
        return scene

    def _select_leaf_group(self, random: Generator, diseased: bool) -> list[Cutout]:
        """Returns photographed leaves of one source, or no leaves, which stands for procedural ones."""
        if not self._leaves[diseased]:
            return []
        weights, groups = zip(*self._leaves[diseased], strict=True)
        return _choose(random, groups, weights)  # type: ignore[no-any-return]

    @staticmethod
    def _sample_leaf(random: Generator, group: list[Cutout], diseased: bool) -> Cutout:
        return _choose(random, group) if group else sample_procedural_leaf(random, False, diseased)

    def _add_symptom(self, random: Generator, scene: Sample, leaf_length: float, diffuse_probability: float) -> None:
        if random.random() >= diffuse_probability:
            if self._lesions and random.random() < 0.55:
                paste_lesions(random, scene, self._lesions, leaf_length)
            else:
                paint_random_lesions(random, scene.bgr, scene.labels, leaf_length * random.uniform(0.6, 1.2), False)
        elif (leaf := select_leaf(random, scene)).any():
            paint = surface_effects.paint_chlorosis if random.random() < 0.7 else surface_effects.paint_powdery_mildew
            scene.labels[paint(random, scene.bgr, leaf, leaf_length), LESION_CHANNEL] = PROBABILITY_SCALE

    def _add_hard_negatives(self, random: Generator, scene: Sample) -> None:
        side = len(scene.bgr)
        if random.random() < self._config.soil_splash_probability:
            healthy = is_positive(scene.labels[..., LEAF_CHANNEL]) & (scene.labels[..., LESION_CHANNEL] == 0)
            if healthy.any():
                surface_effects.paint_soil_splash(random, scene.bgr, healthy, random.uniform(120, 350))
        for _ in range(random.integers(1, 4) if random.random() < self._config.distractor_probability else 0):
            if self._fruit and random.random() < 0.3:
                cutout, scale = _choose(random, self._fruit), random.uniform(0.12, 0.6)
            else:
                draw, min_scale, max_scale = _choose(random, _DISTRACTORS)
                cutout, scale = draw(random), _sample_log_uniform(random, min_scale, max_scale)
            x, y = random.uniform(0, side, 2)
            paste_cutout(scene.bgr, scene.labels, cutout, (x, y), random.uniform(0, 360), scale, random.uniform(0, 0.4))
        if random.random() < 0.07:
            surface_effects.paint_highlights(random, scene.bgr)

    def _crop_photo(self, random: Generator, side: int, zoom: float) -> Sample:
        source, photos = _choose(random, self._sources, [source.weight for source, _ in self._sources])
        photo = _choose(random, photos)
        crop = sample_crop(random, photo, side, zoom * (self._input_pixels / photo.pixel_count) ** 0.5)
        if random.random() < source.symptom_probability:
            self._add_symptom(random, crop, 230 * zoom, 0.15)
        elif random.random() < source.symptom_probability / 4:
            surface_effects.paint_variegation(random, crop.bgr, is_positive(crop.labels[..., LEAF_CHANNEL]))
        return crop

    def _compose_photo(self, random: Generator, side: int) -> Sample:
        zoom_range = (0.5, 2.4) if random.random() < 0.2 else (0.72, 1.4)
        return self._crop_photo(random, side, _sample_log_uniform(random, *zoom_range))

    def _compose_mosaic(self, random: Generator, side: int) -> Sample:
        """Four photos at the scale at which a robot's camera sees their leaves."""
        tiles = [self._crop_photo(random, side // 2, _sample_log_uniform(random, 0.33, 0.75)) for _ in range(4)]
        for index, tile in enumerate(tiles):
            instance_ids = tile.labels[..., INSTANCE_CHANNEL]
            instance_ids += (instance_ids > 0) * np.uint8(index * MAX_INSTANCES)
        bgr, labels = (
            np.vstack([np.hstack(parts[:2]), np.hstack(parts[2:])])
            for parts in ([tile.bgr for tile in tiles], [tile.labels for tile in tiles])
        )
        return Sample("mosaic", bgr, labels)

    def _compose_background(self, random: Generator, side: int) -> Sample:
        if self._backgrounds and random.random() < 0.6:
            photo = _choose(random, _choose(random, self._backgrounds))
        else:
            photo = sample_procedural_background(random)
        scene = sample_crop(random, photo, side, _sample_log_uniform(random, 0.8, 2))
        if random.random() < 0.2:  # Black mulch.
            scene.bgr[:] = cv2.cvtColor(scene.bgr, cv2.COLOR_BGR2GRAY)[..., None] // random.integers(3, 6) + 10
            scene.labels[:] = 0
        if random.random() < 0.18:
            draw_straw(random, scene)
        return scene

    def _compose_bed(self, random: Generator, side: int) -> Sample:
        """Overlapping leaves. The enclosed gaps show the background, in the colours of lesions."""
        scene = self._compose_background(random, side)
        length, shadow = _sample_log_uniform(random, 52, 200), random.uniform(0.05, 0.7)
        pitch, diseased_fraction = length * random.uniform(0.55, 0.9), _choose(random, (0.0, 0.2, 0.2, 0.5))
        centres = np.mgrid[0 : side + pitch / 2 : pitch, 0 : side + pitch / 2 : pitch].reshape(2, -1).T
        is_procedural, is_mixed = random.random() < 0.12, random.random() < 0.3
        group = self._select_leaf_group(random, False)
        for index, centre in enumerate(random.permutation(centres)[: int(len(centres) * random.uniform(0.4, 1)) + 1]):
            diseased = random.random() < diseased_fraction
            leaves = self._select_leaf_group(random, diseased) if diseased or is_mixed else group
            leaf = self._sample_leaf(random, [] if is_procedural else leaves, diseased)
            position, leaf_length = centre + random.normal(0, pitch / 5, 2), length * random.uniform(0.8, 1.2)
            _paste_leaf(scene, leaf, index, position, random.uniform(0, 360), leaf_length, shadow)
        if diseased_fraction and random.random() < 0.4:
            self._add_symptom(random, scene, length, 0.3)
        return scene

    def _compose_distant_bed(self, random: Generator, side: int) -> Sample:
        """Seedlings, or a bed as the first pass of scale selection sees it: not one large, blotchy leaf."""
        scene, length = self._compose_background(random, side), _sample_log_uniform(random, 12, 55)
        group = self._select_leaf_group(random, False) if random.random() < 0.65 else []
        leaves = [resize_cutout(self._sample_leaf(random, group, False), length) for _ in range(6)]
        pitch, shadow = length * random.uniform(0.7, 1.7), max(random.uniform(-0.3, 0.5), 0)
        centres = np.mgrid[0 : side + pitch / 2 : pitch, 0 : side + pitch / 2 : pitch].reshape(2, -1).T
        if random.random() < 0.5:  # Plants or rows, with bare ground between them.
            density = generate_noise(random, (side, side), length * random.uniform(1.5, 5))
            centres = centres[density[tuple(centres.astype(int).clip(0, side - 1).T)] > random.uniform(-0.8, 0.3)]
        irregularity = random.uniform(0, 1)
        for index, centre in enumerate(random.permutation(centres)[:_MAX_BED_LEAVES]):
            position, angle_degrees = centre + random.normal(0, irregularity * pitch / 4, 2), random.uniform(0, 360)
            _paste_leaf(scene, _choose(random, leaves), index, position, irregularity * angle_degrees, length, shadow)
        return scene

    def _compose_single_leaf(self, random: Generator, side: int) -> Sample:
        """One large leaf on a plain background, as in a scan. However blotchy it is, it is one instance."""
        colour = np.full(3, random.uniform(215, 280)) if random.random() < 0.3 else distractors.sample_colour(random)
        shading = 1 + random.uniform(0, 0.1) * generate_noise(random, (side, side), _sample_log_uniform(random, 2, 200))
        bgr = clip_to_uint8(colour.astype(np.float32) * shading[..., None])
        scene, diseased = Sample("single leaf", bgr, np.zeros_like(bgr)), random.random() < 0.35
        leaf = self._sample_leaf(random, self._select_leaf_group(random, diseased), diseased)
        length, centre = random.uniform(200, 520), random.uniform(0.35, 0.65, 2) * side
        _paste_leaf(scene, leaf, 0, centre.tolist(), random.uniform(0, 360), length, max(random.uniform(-0.3, 0.5), 0))
        for _ in range(random.choice([0, 1, 1, 1, 2])):
            self._add_symptom(random, scene, length, 0.5)
        return scene

    def _compose_succulents(self, random: Generator, side: int) -> Sample:
        scene = self._compose_background(random, side)
        if random.random() < 0.6:  # Defocus.
            cv2.stackBlur(scene.bgr, (2 * int(random.integers(2, 12)) + 1,) * 2, scene.bgr)
        length, shadow = _sample_log_uniform(random, 200, 2200), random.uniform(0.05, 0.55)
        diseased_fraction = _choose(random, (0.0, 0.5))
        base, heading = side * random.uniform(0.2, 0.8, 2), random.uniform(0, 360)
        spread = 180 if length < 2 * side else random.uniform(5, 60)
        for index in range(random.integers(2, 9)):
            angle_degrees = heading + random.uniform(-spread, spread)
            direction = np.array([np.cos(np.radians(angle_degrees)), -np.sin(np.radians(angle_degrees))])
            offset = 0.5 if spread == 180 else random.uniform(-0.35, 0.35)
            centre = base + length * (offset * direction + random.normal(0, 0.05, 2))
            leaf = sample_procedural_leaf(random, True, random.random() < diseased_fraction)
            _paste_leaf(scene, leaf, index, centre, angle_degrees, length * random.uniform(0.75, 1.2), shadow)
        if random.random() < 1.4 * diseased_fraction:
            paste_lesions(random, scene, self._lesions, min(length, 400))
        return scene

    def _compose_succulent_macro(self, random: Generator, side: int) -> Sample:
        """Succulent leaves that fill the frame. Their flecks and bloom are the hard negatives for mildew."""
        scene = self._compose_background(random, side)
        cv2.stackBlur(scene.bgr, (2 * int(random.integers(4, 16)) + 1,) * 2, scene.bgr)
        is_diseased, heading, count = random.random() < 0.4, random.uniform(0, 360), int(random.integers(1, 5))
        for index in range(count):
            is_top = index == count - 1
            leaf = sample_succulent_section(random, is_diseased and is_top and random.random() < 0.45)
            centre, length = side * random.normal(0.5, 0.1 if is_top else 0.3, 2), side * random.uniform(1.3, 2.6)
            _paste_leaf(scene, leaf, index, centre.tolist(), random.normal(heading, 20), length, random.uniform(0, 0.5))
        if is_diseased:
            paste_lesions(random, scene, self._lesions, 400)
        scene.bgr[:] = cv2.GaussianBlur(scene.bgr, (0, 0), random.uniform(0.3, 1.5))
        return scene
