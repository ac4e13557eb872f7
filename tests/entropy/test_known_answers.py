from math import erf, log, sqrt

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import faultropy as fp


@pytest.mark.parametrize(("m", "bits"), [(2, 0.9182958340544896), (3, 1.5219280948873621)])
def test_bandt_and_pompe(m, bits):
    assert fp.permutation_entropy([4, 7, 9, 10, 6, 11, 3], m) == approx(bits * log(2), abs=1e-14)


def test_rostaghi_and_azami():
    x = [9, 8, 1, 12, 5, -3, 1.5, 8.01, 2.99, 4, -1, 10]
    assert fp.dispersion_entropy(x, 2, classes=3) == approx(1.8462202193216335, abs=1e-14)


def test_sample_entropy_of_white_noise_follows_its_formula(rng):
    wanted = [-log(erf(0.1 * sqrt(scale))) for scale in (1, 2, 5, 10)]
    assert wanted[0] == approx(2.185131747)
    assert fp.multiscale_entropy(rng.normal(size=300_000), "sample", [1, 2, 5, 10]) == approx(
        wanted, abs=0.01
    )


def test_logistic_map():
    x = [0.123]
    for _ in range(200_000):
        x.append(4 * x[-1] * (1 - x[-1]))
    p = np.array([5, 1, 2, 3, 4]) / 15
    assert -(p @ np.log(p)) == approx(1.48975, abs=1e-5)
    assert fp.permutation_entropy(x) == approx(1.48975, abs=3e-3)


def test_approximate_entropy_keeps_its_sign():
    assert fp.approximate_entropy([85, 80, 89] * 17, tolerance=3) == approx(-1.099654110658932e-05, abs=1e-14)


@pytest.mark.parametrize(("power", "wanted"), [(1, 0.404332782453935), (2, 0.5705730175686835)])
def test_fuzzy_entropy_worked_out(power, wanted):
    assert fp.fuzzy_entropy([0, 1, 0, 2, 0], tolerance=1, power=power) == approx(wanted, abs=1e-11)


@pytest.mark.parametrize(
    ("membership", "wanted"),
    [("unscaled", 1.820541347360), ("exponential", 1.024401262020), ("half", 0.839669218112)],
)
def test_the_three_memberships(membership, wanted):
    x = (4, 8, 9, 6, 5, 11, 7, 3, 10, 2, 12, 1)
    assert fp.fuzzy_entropy(x, tolerance=3, membership=membership) == approx(wanted, abs=1e-11)
