"""The search of the envelope spectra for one fault's harmonics, and the chance that noise fakes them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from faultropy._types import Floats, Integers
from faultropy.diagnosis.envelope_result import Line
from faultropy.diagnosis.envelope_views import Views
from faultropy.diagnosis.spectra import LINE_WIDTH, MAINS_HZ, PADDING, Mask, Singles, on_mains
from faultropy.diagnosis.speed import Speed

HARMONICS = 4
SLIP = 0.02  # how far a fault's frequency may be from the geometry's
# Sound bearings modulate a little too. At a depth of 0.2, impacts carry a tenth of a band's power. Where tones
# are kept the bar is higher, as the waviness of any race makes tones at its fault frequency.
_LEAST_DEPTH = 0.2
_LEAST_DEPTH_WITH_TONES = 0.3
_DEEP = 1.5  # times the least depth
_VISIBLE = math.log(200)  # one bin of noise in 200 is this high
_SHAFT_MARGIN = 8  # how much more power than the shaft harmonics beside them makes lines a family apart
_MAIN_LOBE = 4  # the width of a line, in steps of resolution
_STRIKING = 50.0  # a strength that noise does not reach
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


def strongest_family(views: Views, orders: Iterable[float], speed: Speed) -> float | None:
    """Return the frequency of the most striking harmonics near any of `orders`, whatever makes them."""
    best, found = _STRIKING, None
    for order in orders:
        hz, _, strength = _strengths(views, order, speed)
        profile = strength.max(axis=0)
        if profile.max() > best:
            best, found = profile.max(), float(hz[profile.argmax()])
    return found


def find_match(views: Views, order: float, speed: Speed, searches: int) -> Match:
    """Return the best match that is deep enough. Failing that it is the best of all, with a score of 0."""
    hz, bins, strength = _strengths(views, order, speed)
    turns, blur = round(order), 0.6 * views.resolution_hz

    def near_shaft(low: float, high: float) -> Mask:
        return (hz >= turns * low - blur) & (hz <= turns * high + blur) & (turns > 0)

    hum = on_mains(hz, blur) & (turns > 0)
    for mains in MAINS_HZ if turns else ():
        there = on_mains(hz, blur, [mains])
        for multiple in np.unique(np.rint(hz[there] / mains)).astype(int).tolist():
            line = there & (np.rint(hz / mains) == multiple)
            # Odd harmonics of the mains beat at twice its frequency, and there have no neighbours.
            apart = _stands_apart(views, hz[line], multiple) if multiple > 2 else False
            strength[:, line] *= apart | ~views.keeps_tones[:, None]
    if (on_shaft := near_shaft(*speed.peak)).any():
        # Lines on a shaft harmonic are the shaft's, unless the fault is expected too near it to be resolved.
        resolved = abs(order - turns) * speed.hz > _MAIN_LOBE * views.resolution_hz + np.ptp(hz[on_shaft])
        strength[:, on_shaft] *= False if resolved else _stands_apart(views, hz[on_shaft], turns)
    if speed.confirmed:  # lines off the fault's frequency, and on a possible shaft's, speak for the shaft
        strength[:, near_shaft(*speed.span) & (np.abs(hz / (order * speed.hz) - 1) > SLIP)] = 0

    peaks, heights = strength.argmax(axis=1), strength.max(axis=1)
    depths = _depths(views, bins[:, peaks].T)
    least = np.where(views.keeps_tones, _LEAST_DEPTH_WITH_TONES, _LEAST_DEPTH)
    counted = heights * (depths >= least)
    view = int((counted if counted.any() else heights).argmax())
    peak = peaks[view]
    agreeing = (heights >= heights[view] / 4) & (np.abs(hz[peaks] - hz[peak]) <= blur + LINE_WIDTH * hz[peak])
    return Match(
        view=view,
        hz=float(hz[peak]),
        score=_score(float(counted[view]), places=searches * len(strength) * max(1.0, len(hz) / PADDING)),
        depth=float(depths[view]),
        deep=bool(np.any(agreeing & (depths >= _DEEP * least))),
        doubt="the shaft" if near_shaft(*speed.span)[peak] else "the mains" if hum[peak] else None,
    )


def _strengths(views: Views, order: float, speed: Speed) -> tuple[Floats, Integers, Singles]:
    """Return the frequencies that a fault may have, their harmonics' bins, and their strength in each view."""
    low, high = order * speed.span[0] * (1 - SLIP), order * speed.span[1] * (1 + SLIP)
    step = views.step_hz / HARMONICS
    hz = np.linspace(low, high, 2 * math.ceil((high - low) / step / 2) + 1)
    bins = np.rint(_NUMBERS[:, None] * (hz / views.step_hz)).astype(np.intp)
    heights = views.ratio.take(bins, axis=1, mode="clip")  # view, harmonic, frequency
    # No harmonic counts for more than the fundamental or the second highest, so one stray line is nothing.
    # Of exponential noise that sum is at most gamma-distributed, with one degree fewer than it has terms.
    cap = np.minimum(heights[:, 0], heights[:, 1:].max(axis=1))
    return hz, bins, np.minimum(heights, cap[:, None], out=heights).sum(axis=1)


def _score(strength: float, places: float) -> float:
    """Return minus log10 of `places` times the gamma distribution's tail, in a form that cannot underflow."""
    series = sum(strength**k / math.factorial(k) for k in range(HARMONICS - 1))
    return max(0.0, (strength - math.log(series * places)) / math.log(10))


def _stands_apart(views: Views, hz: Floats, turns: int) -> Mask:
    """Return where lines, taken as harmonic `turns` of a shaft or the mains, tower over its other harmonics."""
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
        reach = PADDING + int(LINE_WIDTH * centres.max())
        line = np.clip(centres[:, None] + np.arange(-reach, reach + 1), 0, views.power.shape[1] - 1)
        values, noise = views.power[rows, line], views.floor[rows, line].mean(axis=1)
        # What is higher than the line itself belongs to a neighbour.
        total = np.minimum(values, values[:, reach - 1 : reach + 2].max(axis=1, keepdims=True)).sum(axis=1)
        count = 2 * reach + 1
        power[:, harmonic] = total - noise * (count + math.sqrt(PADDING * count))  # its mean and its spread
    depths = np.sqrt(np.maximum(power, 0))
    higher = np.sort(depths[:, 1:])
    depth = np.minimum(depths[:, 0], higher[:, -1])
    # One event a period has no harmonic above its fundamental. Lines that do belong to a faster rhythm.
    depth[depths[:, 0] < 0.7 * higher[:, -1]] = 0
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
