"""The search of the envelope spectra for one fault's harmonics, and the chance that noise fakes them."""

import math
from dataclasses import dataclass

import numpy as np

from faultropy._types import Floats, Integers
from faultropy.diagnosis.envelope_result import Line
from faultropy.diagnosis.envelope_views import Views
from faultropy.diagnosis.spectra import PADDING, Mask, on_mains
from faultropy.diagnosis.speed import Speed

HARMONICS = 4
SLIP = 0.02  # how far a fault's frequency may be from the geometry's
# Sound bearings modulate a little too. At a depth of 0.2, impacts carry a tenth of a band's power. Where tones
# are kept the bar is higher, as the waviness of any race makes tones at its fault frequency.
_LEAST_DEPTH = 0.2
_LEAST_DEPTH_WITH_TONES = 0.3
_DEEP = 1.5  # times the least depth
_LINE_WIDTH = 0.004  # slip and speed wander spread a line over this share of its frequency, each way
_VISIBLE = math.log(200)  # one bin of noise in 200 is this high
_SHAFT_MARGIN = 8  # how much more power than the shaft harmonics beside them makes lines a family apart
_MAIN_LOBE = 4  # the width of a line, in steps of resolution
_NUMBERS = np.arange(1, HARMONICS + 1)


@dataclass(frozen=True)
class Match:
    """The best place for one fault's harmonics."""

    view: int
    hz: float
    score: float  # minus log10 of the chance that noise matches as well somewhere in all the searches
    depth: float  # of the modulation
    deep: bool  # whether that is well past what a sound bearing shows, in any view
    doubt: str | None  # what else the lines could be harmonics of


def find_match(views: Views, order: float, speed: Speed, searches: int) -> Match:
    """Return the best match that is deep enough. Failing that it is the best of all, with a score of 0."""
    step = views.step_hz
    hz = np.arange(order * speed.span[0] * (1 - SLIP), order * speed.span[1] * (1 + SLIP), step / HARMONICS)
    bins = np.rint(_NUMBERS[:, None] * (hz / step)).astype(np.intp)
    heights = views.ratio.take(bins, axis=1, mode="clip")  # view, harmonic, frequency

    # No harmonic counts for more than the fundamental or the second highest, so one stray line is nothing.
    # Of exponential noise that sum is at most gamma-distributed, with one degree fewer than it has terms.
    cap = np.minimum(heights[:, 0], heights[:, 1:].max(axis=1))
    strength = np.minimum(heights, cap[:, None]).sum(axis=1)
    places = searches * len(strength) * max(1.0, len(hz) / PADDING)

    turns = round(order)
    blur = 0.6 * views.resolution_hz

    def near_shaft(low: float, high: float) -> Mask:
        return (hz >= turns * low - blur) & (hz <= turns * high + blur) & (turns > 0)

    hum = on_mains(hz, blur) & (turns > 0)
    eligible = strength.copy()
    eligible[np.ix_(views.keeps_tones, hum)] = 0
    if (on_shaft := near_shaft(*speed.peak)).any():
        # Lines on a shaft harmonic are the shaft's, unless the fault is expected too near it to be resolved.
        resolved = abs(order - turns) * speed.hz > _MAIN_LOBE * views.resolution_hz + np.ptp(hz[on_shaft])
        eligible[:, on_shaft] *= False if resolved else _stands_apart(views, hz[on_shaft], turns)

    peaks = eligible.argmax(axis=1)
    best = eligible.max(axis=1)
    depths = _depths(views, bins[:, peaks].T)
    least = np.where(views.keeps_tones, _LEAST_DEPTH_WITH_TONES, _LEAST_DEPTH)
    best[depths < least] = 0
    view = int((best if best.any() else eligible.max(axis=1)).argmax())
    peak = peaks[view]
    doubt = "the shaft" if near_shaft(*speed.span)[peak] else "the mains" if hum[peak] else None
    deep = (depths >= _DEEP * least) & (np.abs(hz[peaks] - hz[peak]) <= blur + _LINE_WIDTH * hz[peak])
    score = _score(float(best[view]), places)
    return Match(view, float(hz[peak]), score, float(depths[view]), bool(deep.any()), doubt)


def _score(strength: float, places: float) -> float:
    """Return minus log10 of `places` times the gamma distribution's tail, in a form that cannot underflow."""
    series = sum(strength**k / math.factorial(k) for k in range(HARMONICS - 1))
    return max(0.0, (strength - math.log(series * places)) / math.log(10))


def _stands_apart(views: Views, hz: Floats, turns: int) -> Mask:
    """Return where lines at `turns` times a shaft's frequency tower over that shaft's other harmonics."""
    own = turns * _NUMBERS[:3]
    others = np.setdiff1d(own[:, None] + [-2, -1, 1, 2], np.append(own, [-1, 0]))

    def mean_power(harmonics: Integers) -> Floats:
        bins = np.rint(harmonics[:, None] * (hz / turns / views.step_hz)).astype(np.intp)
        return np.asarray(views.power.take(bins, axis=1, mode="clip").mean(axis=1))

    if not len(others):
        return np.zeros((len(views.power), len(hz)), bool)
    return mean_power(own) > _SHAFT_MARGIN * mean_power(others)


def _depths(views: Views, bins: Integers) -> Floats:
    """Return for each view the depth of modulation that its fundamental and enough harmonics all reach."""
    rows = np.arange(len(bins))[:, None]
    power = np.empty(bins.shape)
    for harmonic, centres in enumerate(bins.T):
        reach = PADDING + int(_LINE_WIDTH * centres.max())
        line = np.clip(centres[:, None] + np.arange(-reach, reach + 1), 0, views.power.shape[1] - 1)
        values, noise = views.power[rows, line], views.floor[rows, line].mean(axis=1)
        # What is higher than the line itself belongs to a neighbour.
        total = np.minimum(values, values[:, reach - 1 : reach + 2].max(axis=1, keepdims=True)).sum(axis=1)
        count = 2 * reach + 1
        power[:, harmonic] = total - noise * (count + math.sqrt(PADDING * count))  # its mean and its spread
    depths = np.sqrt(np.maximum(power, 0))
    higher = np.sort(depths[:, 1:])
    depth = np.minimum(depths[:, 0], higher[:, -1])
    # Two tones beat at one frequency and impacts at many, so where tones are kept a third line is needed.
    return np.where(views.keeps_tones, np.minimum(depth, 2 * higher[:, -2]), depth)


def visible_lines(views: Views, match: Match, spacing_hz: float) -> list[Line]:
    """Return the match's harmonics that stand out, and their sidebands at `spacing_hz` (none if 0)."""
    ratio = views.ratio[match.view]
    lines = []
    for harmonic in range(1, HARMONICS + 1):
        for sideband in range(-2, 3) if spacing_hz else (0,):
            centre = round((harmonic * match.hz + sideband * spacing_hz) / views.step_hz)
            if PADDING < centre < len(ratio) - 1:
                peak = centre - 1 + int(ratio[centre - 1 : centre + 2].argmax())
                if ratio[peak] > _VISIBLE:
                    lines.append(Line(harmonic, sideband, peak * views.step_hz, 10 * math.log10(ratio[peak])))
    return lines


def is_sideband(views: Views, match: Match, order: float, speed: Speed) -> bool:
    """Return whether a stronger line lies near `order`, a whole number of shaft orders from the match."""
    carrier = match.hz + round(order - match.hz / speed.hz) * speed.hz
    if carrier == match.hz or abs(carrier / (order * speed.hz) - 1) > SLIP:
        return False
    bins = np.rint(np.array([[match.hz], [carrier]]) / views.step_hz).astype(np.intp) + np.arange(-1, 2)
    own, other = views.power[match.view].take(bins, mode="clip").max(axis=1)
    return bool(other > own)
