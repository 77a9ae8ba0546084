import cv2
import numpy as np
import pytest

from crop_severity_ros.datasets.public_sets import PUBLIC_SETS
from crop_severity_ros.datasets.sample import LESION_CHANNEL, PROBABILITY_SCALE, UNKNOWN, Sample, create_unknown_labels
from crop_severity_ros.documents import read_yaml
from crop_severity_ros.errors import InputError
from crop_severity_ros.perception.model_directory import open_model
from crop_severity_ros.training.config import Recipe
from crop_severity_ros.training.data.pseudo_labels import merge_pseudo_labels
from crop_severity_ros.training.recipe import DEFAULT_RECIPE, RecipeRun

STUDENT = {
    "training": {"step_count": 4, "validation_count": 1},
    "batch": {"size": 2, "side": 64},
    "scenes": {"scene_weights": {"photo": 1}, "sources": [{"pattern": "*", "weight": 1}]},
}


def write_photo(data_directory, name, brightness):
    mask = cv2.circle(np.zeros((64, 64, 3), np.uint8), (32, 32), 24, (0, 176, 0), cv2.FILLED)
    for kind, suffix, image in (("images", "jpg", mask + np.uint8(brightness)), ("masks", "png", mask)):
        (directory := data_directory / "coffee/train" / kind).mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(directory / f"{name}.{suffix}"), image)


def test_a_finished_run_is_reused_only_for_the_same_data_and_recipe(tmp_path):
    model = open_model("default")

    def train(**overrides):
        settings = {"sets": ["coffee"], "initial_model": model.name.hash, "student": STUDENT} | overrides
        run = RecipeRun(Recipe(format_version=1, **settings), tmp_path / "data", tmp_path / "work", model.path)
        bias = run.train_student()[0].shape.bias.tolist()
        assert model.name.hash in run.create_card("new").training
        return bias, len(list((tmp_path / "work").glob("*.pt")))

    write_photo(tmp_path / "data", "a", 20)
    first_bias, _ = train()
    assert train() == (first_bias, 1)
    write_photo(tmp_path / "data", "a", 70)
    second_bias, checkpoint_count = train()
    assert second_bias != first_bias and checkpoint_count == 2
    assert train(excluded=["other/*"])[1] == 3
    with pytest.raises(InputError, match="the recipe expects 0123"):
        train(initial_model="0123")


def test_the_shipped_card_describes_the_shipped_recipe():
    recipe, card = read_yaml(DEFAULT_RECIPE, Recipe), open_model("default").card
    assert card.training_data == {name: PUBLIC_SETS[name].credit for name in recipe.sets}
    assert f"{recipe.student.training.step_count} steps" in card.training and recipe.initial_model in card.training


@pytest.mark.parametrize(
    ("name", "own_label", "expected"),
    [
        ("plantdoc/diseased/a.jpg", UNKNOWN, PROBABILITY_SCALE),
        ("plantdoc/healthy/a.jpg", 0, UNKNOWN),
        ("field-lesions/a.jpg", 0, 0),
    ],
)
def test_a_predicted_lesion_fills_unknown_pixels_and_never_overrides_a_human_label(name, own_label, expected):
    bgr = np.zeros((32, 32, 3), np.uint8)
    labels = create_unknown_labels(bgr)
    labels[..., LESION_CHANNEL] = own_label
    prediction = cv2.imencode(".webp", np.full_like(bgr, (PROBABILITY_SCALE, 90, 1)))[1].tobytes()
    assert (merge_pseudo_labels(Sample(name, bgr, labels), prediction).labels[..., LESION_CHANNEL] == expected).all()
