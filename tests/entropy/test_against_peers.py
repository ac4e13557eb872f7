import numpy as np
import pytest
from numpy.testing import assert_allclose
from reference.signals import awkward
from scipy.special import ndtr

import faultropy as fp

antropy = pytest.importorskip("antropy")
hub = pytest.importorskip("EntropyHub")
neurokit = pytest.importorskip("neurokit2")
ordpy = pytest.importorskip("ordpy")

x = awkward("noise", 512) + np.sin(np.arange(512) / 5)
tolerance = 0.3 * x.std()
embeddings = pytest.mark.parametrize(("m", "delay"), [(2, 1), (3, 2), (4, 1)])


def agree(ours, theirs, within=1e-12):
    assert_allclose(ours, theirs, rtol=0, atol=within)


@embeddings
def test_permutation(m, delay):
    agree(fp.permutation_entropy(x, m, delay), antropy.perm_entropy(x, m, delay) * np.log(2))
    agree(fp.permutation_entropy(x, m, delay, normalize=True), ordpy.permutation_entropy(x, m, taux=delay))


@embeddings
def test_weighted_permutation(m, delay):
    theirs = ordpy.weighted_permutation_entropy(x, m, taux=delay)
    agree(fp.weighted_permutation_entropy(x, m, delay, normalize=True), theirs)


@embeddings
def test_amplitude_aware_permutation(m, delay):
    theirs = hub.PermEn(x, m=m, tau=delay, Typex="ampaware", tpx=0.3, Logx=np.e)[0][-1]
    agree(fp.amplitude_aware_permutation_entropy(x, m, delay, amplitude_weight=0.3), theirs)


@embeddings
def test_dispersion(m, delay):
    theirs = neurokit.entropy_dispersion(x, delay, m, 6, base=np.e)[0] * np.log(6**m)
    agree(fp.dispersion_entropy(x, m, delay), theirs)


@embeddings
def test_fluctuation_dispersion(m, delay):
    # EntropyHub's SD has the divisor N, so it is given the classes themselves to map linearly.
    classes = np.floor(6 * ndtr((x - x.mean()) / x.std(ddof=1)))
    theirs = hub.DispEn(classes, m=m, tau=delay, c=6, Typex="linear", Fluct=True)[0]
    agree(fp.fluctuation_dispersion_entropy(x, m, delay), theirs)


@embeddings
def test_sample_and_approximate(m, delay):
    agree(fp.sample_entropy(x, m, delay, r=0.3), hub.SampEn(x, m=m, tau=delay, r=tolerance)[0][-1])
    agree(fp.approximate_entropy(x, m, delay, r=0.3), hub.ApEn(x, m=m, tau=delay, r=tolerance)[0][-1])


@embeddings
@pytest.mark.parametrize("power", [1, 2, 2.5])
def test_fuzzy(m, delay, power):
    widths = {"exponential": tolerance**power, "half": tolerance**power / np.log(2), "unscaled": tolerance}
    for membership, width in widths.items():
        ours = fp.fuzzy_entropy(x, m, delay, r=0.3, power=power, membership=membership)
        agree(ours, hub.FuzzEn(x, m=m, tau=delay, r=(width, power))[0][-1], 1e-10)


def test_multiscale():
    sample = hub.MSobject("SampEn", m=2, r=tolerance)
    agree(fp.multiscale_entropy(x, "sample", 4, r=0.3), hub.MSEn(x, sample, Scales=4)[0])
    for scheme in ("composite", "refined"):
        theirs = hub.cMSEn(x, sample, Scales=4, Refined=scheme == "refined")[0]
        agree(fp.multiscale_entropy(x, "sample", 4, r=0.3, scheme=scheme), theirs)
    theirs = hub.MSEn(x, hub.MSobject("SampEn", m=2, r=0.3), Scales=4, RadNew=1)[0]
    agree(fp.multiscale_entropy(x, "sample", 4, r=0.3, recalibrate=True), theirs)


def test_hierarchical():
    theirs = hub.hMSEn(x, hub.MSobject("FuzzEn", m=2, r=(tolerance**2, 2)), Scales=4)[0]
    agree(fp.hierarchical_entropy(x, "fuzzy", 3, r=0.3, nodes="all"), theirs, 1e-10)
    agree(fp.hierarchical_entropy(x, "fuzzy", 3, r=0.3), theirs[7:15], 1e-10)
