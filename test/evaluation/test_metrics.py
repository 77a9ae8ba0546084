import numpy as np
import pytest

from crop_severity_ros.evaluation.metrics import compute_average_precision, compute_concordance, match_leaves


def test_concordance_falls_with_a_bias_that_correlation_misses():
    expected = np.array([1.0, 2, 3, 4, 5])
    metrics = compute_concordance(expected, expected + 2)
    assert (metrics["ccc"], metrics["precision_r"], metrics["accuracy_cb"]) == pytest.approx((0.5, 1, 0.5))


def test_the_interval_holds_the_true_concordance_19_times_in_20():
    random, is_covered = np.random.default_rng(0), []
    for _ in range(1000):
        expected = random.normal(0, 1, 60)
        metrics = compute_concordance(expected, expected + random.normal(0.5, 0.5, 60))
        is_covered.append(metrics["ccc_low"] <= 2 / (1 + 1.25 + 0.25) <= metrics["ccc_high"])
    assert np.mean(is_covered) == pytest.approx(0.95, abs=0.02)


def test_concordance_is_undefined_where_the_truth_does_not_vary():
    assert compute_concordance(np.zeros(5), np.arange(5.0))["ccc"] is None


def test_average_precision_counts_a_false_leaf_and_a_loose_one():
    expected = np.repeat([1, 0, 2], 10)[None]
    predicted = np.repeat([1, 2, 3, 0], [10, 10, 6, 4])[None]
    confidence = np.array([0.9, 0.8, 0.7])
    precision = compute_average_precision(match_leaves(expected, predicted, confidence), confidence, 2)
    assert precision == pytest.approx([(51 + 50 * 2 / 3) / 101] * 3 + [51 / 101] * 7)
