"""From the tracer's answers to whole strokes. Ink is conserved: a mistake can split a stroke, but never lose one."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from cloud2curve.curves.jit import inner, kernel, whole
from cloud2curve.curves.polyline import pack
from cloud2curve.trace.answers import DOUBLE, HALF_POINTS, LEFT, LEFT_GOES_ON, LIFT, SHORT_LANE, SINGLE, TWIST, Answers
from cloud2curve.trace.cloud import ALONG, FIRST, FROM, LAST, PEAK, PEN, RADIUS, SURE, WIDTH, Cloud, X, Y
from cloud2curve.trace.places import Places
from cloud2curve.trace.ports import AHEAD_X, AHEAD_Y, AT_X, AT_Y, UNIT, Ports
from cloud2curve.trace.straighten import straighten

_SURE_DOUBLE = 0.3  # logit; a line drawn twice by mistake is worse than two lines drawn once
_RATHER_LIFT = 0.6  # logits; a wrong link spoils two strokes, and a wrong lift one
_OTHER_PEN = 30.0  # logits against a link that changes colour, or that changes width by this factor:
_OTHER_WIDTH = 2.0
_TELLING = 3.0  # pen widths; a shorter chain's colour and width may be a crossing line's
_MOST_SILENT = 6  # chains in a row that tell nothing of their pen, and are looked past
_ALIKE = 0.2  # the log of the ratio of two widths of one pen
_SHORTEST_LOST = 0.75  # pen widths of unexplained cloud that make a stroke of their own
_PROUD = 0.7  # pen widths; and so does a shorter stretch whose ink stands this far out of the strokes


class Lines(NamedTuple):
    """Strokes as packed polylines."""

    points: np.ndarray  # (n, 2)
    starts: np.ndarray  # (s + 1,)
    widths: np.ndarray  # (s,)
    peaks: np.ndarray  # (s,) darkness at the centre
    pens: np.ndarray  # (s,) which colour


def join(
    cloud: Cloud, places: Places, ports: Ports, answers: Answers, colours: np.ndarray, *, once: bool
) -> list[Lines]:
    """The strokes, then any ink that they leave out. `colours` is each point's pen. `once` forbids retracing."""
    points, chains = cloud.points, places.chains
    middle = (chains[:, FIRST] + chains[:, LAST]) // 2
    pens, long = colours[middle], chains[:, LAST] - chains[:, FIRST] > _TELLING * points[middle, PEN]
    lanes = 1 + (answers.chain[:, DOUBLE] > (np.inf if once else _SURE_DOUBLE))
    # Two merged lines show the colour of whichever is on top.
    kinds = np.column_stack([pens, points[middle, PEN], long & (lanes[::2] + lanes[1::2] < 4)])
    partner, through = _match(ports.pairs, ports.starts, ports.members, lanes, kinds, answers.links, answers.lifts)
    _keep_pens_apart(lanes, kinds, answers.chain, partner)
    halves = _halves(points, chains, ports.frames, lanes, partner, through, answers.link_curves, answers.lift_curves)
    straighten(points, chains, ports.frames, lanes, partner, halves)
    followed, starts, totals = _follow(points, chains, lanes, answers.chain, partner, halves, ports.frames)
    weight, width, peak, _, chief = totals.T
    strokes = Lines(followed, starts, width / weight, peak / weight, pens[chief.astype(int)])
    lost = _unexplained(points, places.hidden, ports.members, ports.starts, lanes, halves)
    if not len(lost):
        return [strokes]
    runs = _end_to_end(points, lost)
    middle = np.array([run[len(run) // 2] for run in runs])
    widths = points[middle][:, [WIDTH, PEN]].min(axis=1)
    return [strokes, Lines(*pack([points[run, :2] for run in runs]), widths, points[middle, PEAK], colours[middle])]


def _end_to_end(points: np.ndarray, stretches: np.ndarray) -> list[list[int]]:
    """The points of stretches (first, last, place), with those that meet in a place made into one run."""
    runs: dict[int, list[list[int]]] = {}
    for first, last, place in stretches.tolist():
        run, others = list(range(first, last + 1)), runs.setdefault(place, [])
        for other in others.copy():
            for before, after in product((other, other[::-1]), (run, run[::-1])):
                if math.dist(points[before[-1], :2], points[after[0], :2]) < points[first, PEN] / 2:
                    run = before + after
                    others.remove(other)
                    break
        others.append(run)
    return [run for others in runs.values() for run in others]


@inner
def _against(one: np.ndarray, other: np.ndarray) -> float:
    """Logits against one stroke holding two chains, each given as (pen, width, whether it is long enough to tell)."""
    differ = one[0] != other[0] or not 1 / _OTHER_WIDTH < one[1] / other[1] < _OTHER_WIDTH
    return (_OTHER_PEN if one[2] and other[2] else 1.5) if differ else 0.0


@inner
def _lane(lanes: np.ndarray, slot: int) -> int:
    return SINGLE if lanes[slot >> 1] == 1 else LEFT + (slot & 1)


@kernel
def _match(
    pairs: np.ndarray,
    starts: np.ndarray,
    members: np.ndarray,
    lanes: np.ndarray,
    kinds: np.ndarray,
    links: np.ndarray,
    lifts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each slot's partner, or LIFT, and the row of their pair. In each place the likeliest link is settled first."""
    partner, through = np.empty(2 * len(lanes), np.int64), np.empty(2 * len(lanes), np.int64)
    odds, slots = np.empty((32, 33)), np.empty((32, 2), np.int64)
    for place in range(len(starts) - 1):
        size, count = starts[place + 1, 0] - starts[place, 0], 0
        for k in range(size):
            port = members[starts[place, 0] + k]
            for lane in range(lanes[port]):
                slots[count, 0], slots[count, 1], partner[2 * port + lane] = 2 * port + lane, k, LIFT
                count += 1
        for a in range(count):
            one = slots[a, 0]
            total = odds[a, 32] = math.exp(lifts[one >> 1, _lane(lanes, one)] + _RATHER_LIFT)
            for b in range(count):
                other, pair = slots[b, 0], starts[place, 1] + slots[a, 1] * size + slots[b, 1]
                against = _against(kinds[one >> 2], kinds[other >> 2])
                odds[a, b] = math.exp(links[pair, _lane(lanes, one), _lane(lanes, other)] - against) if a != b else 0.0
                total += odds[a, b]
            for b in range(count):
                odds[a, b] /= total
            odds[a, 32] /= total
        while True:
            best, best_a, best_b = 0.0, -1, -1
            for a in range(count):
                for b in range(a if partner[slots[a, 0]] == LIFT else 0):
                    both = odds[a, b] * odds[b, a]
                    if partner[slots[b, 0]] == LIFT and both > best and both > odds[a, 32] * odds[b, 32]:
                        best, best_a, best_b = both, a, b
            if best_a < 0:
                break
            one, other = slots[best_a, 0], slots[best_b, 0]
            pair = starts[place, 1] + slots[best_a, 1] * size + slots[best_b, 1]
            partner[one], partner[other], through[one], through[other] = other, one, pair, pairs[pair, 2]
    return partner, through


@inner
def _offset(points: np.ndarray, at: int) -> float:
    """How far each of two merged lines lies from the middle of their ink."""
    return min(max(points[at, WIDTH] - points[at, PEN], 0.0), 1.2 * points[at, PEN]) / 2


@kernel
def _halves(
    points: np.ndarray,
    chains: np.ndarray,
    frames: np.ndarray,
    lanes: np.ndarray,
    partner: np.ndarray,
    through: np.ndarray,
    link_curves: np.ndarray,
    lift_curves: np.ndarray,
) -> np.ndarray:
    """Each slot's half curve in the image (slots, HALF_POINTS, 2), bent to start on its lane and meet its partner."""
    halves = np.empty((len(partner), HALF_POINTS, 2))
    for slot in range(len(partner)):
        port, lane = slot >> 1, _lane(lanes, slot)
        if slot & 1 >= lanes[port]:
            continue
        curve = lift_curves[port, lane] if partner[slot] == LIFT else link_curves[through[slot], lane]
        frame, at = frames[port], chains[port >> 1, FIRST + (port & 1)]
        aside = 0.0 if lane == SINGLE else (2 * (slot & 1) - 1) * _offset(points, at)
        for k in range(HALF_POINTS):
            fade = 1 - k / (HALF_POINTS - 1)
            u = (curve[k, 0] - fade * curve[0, 0]) * frame[UNIT]
            v = (curve[k, 1] - fade * curve[0, 1]) * frame[UNIT] + fade * aside
            halves[slot, k, 0] = frame[AT_X] + u * frame[AHEAD_X] - v * frame[AHEAD_Y]
            halves[slot, k, 1] = frame[AT_Y] + u * frame[AHEAD_Y] + v * frame[AHEAD_X]
    for slot in range(len(partner)):
        for axis in range(2 if slot & 1 < lanes[slot >> 1] and partner[slot] > slot else 0):
            gap = (halves[partner[slot], HALF_POINTS - 1, axis] - halves[slot, HALF_POINTS - 1, axis]) / 2
            for k in range(HALF_POINTS):
                halves[slot, k, axis] += gap * k / (HALF_POINTS - 1)
                halves[partner[slot], k, axis] -= gap * k / (HALF_POINTS - 1)
    return halves


@inner
def _across(lanes: np.ndarray, chain: np.ndarray, slot: int) -> int:
    """The slot at the chain's other end that this lane runs to, or LIFT if it ends on the way."""
    port, side = slot >> 1, slot & 1
    far = port ^ 1
    if lanes[port] == 2 and lanes[far] == 2:
        return 2 * far + (side if chain[port, TWIST] + chain[far, TWIST] > 0 else 1 - side)
    if lanes[port] == 2:
        return 2 * far if (side == 0) == (chain[port, LEFT_GOES_ON] > 0) else LIFT
    return 2 * far + (1 if lanes[far] == 2 and chain[far, LEFT_GOES_ON] <= 0 else 0)


@inner
def _pen_beyond(lanes: np.ndarray, kinds: np.ndarray, chain: np.ndarray, partner: np.ndarray, slot: int) -> int:
    """The first chain that tells its pen, going on from `slot` through its place, or -1."""
    for _ in range(_MOST_SILENT):
        slot = partner[slot]
        if slot == LIFT or kinds[slot >> 2, 2]:
            return slot >> 2
        slot = _across(lanes, chain, slot)
        if slot == LIFT:
            break
    return -1


@kernel
def _keep_pens_apart(lanes: np.ndarray, kinds: np.ndarray, chain: np.ndarray, partner: np.ndarray) -> None:
    """Links are chosen place by place, so a stroke can change pens by way of a short or a merged chain.

    Make merged lines swap sides where their pens say so, and cut any link that still leads to another pen.
    """
    for port in range(0, len(lanes), 2):
        unlike = 0.0  # the pens at the lanes' ends, as they run, less as they would if they ran the other way
        for slot in range(2 * port, 2 * port + (2 if lanes[port] + lanes[port + 1] == 4 else 0)):
            here = _pen_beyond(lanes, kinds, chain, partner, slot)
            for swap in range(2 if here >= 0 else 0):
                there = _pen_beyond(lanes, kinds, chain, partner, _across(lanes, chain, slot) ^ swap)
                if there >= 0:
                    apart = (kinds[here, 0] != kinds[there, 0]) + abs(math.log(kinds[here, 1] / kinds[there, 1]))
                    unlike += (1 - 2 * swap) * max(apart - _ALIKE, 0.0)
        if unlike > _ALIKE:
            chain[port, TWIST], chain[port + 1, TWIST] = -chain[port, TWIST], -chain[port + 1, TWIST]
    for slot in range(len(partner)):
        if slot & 1 < lanes[slot >> 1] and kinds[slot >> 2, 2]:
            there = _pen_beyond(lanes, kinds, chain, partner, slot)
            if there >= 0 and _against(kinds[slot >> 2], kinds[there]):
                partner[partner[slot]] = LIFT
                partner[slot] = LIFT


@inner
def _run_lane(
    points: np.ndarray,
    chains: np.ndarray,
    lanes: np.ndarray,
    chain: np.ndarray,
    frames: np.ndarray,
    slot: int,
    out: np.ndarray,
    totals: np.ndarray,
) -> int:
    """Write the lane that starts at `slot` into `out`, add up its width and darkness, and return its size."""
    port = slot >> 1
    start, end = chains[port >> 1, FIRST + (port & 1)], chains[port >> 1, LAST - (port & 1)]
    low, high, step = min(start, end), max(start, end), 1 - 2 * (port & 1)
    far, unit = _across(lanes, chain, slot), frames[port, UNIT]
    here = (2.0 * (slot & 1) - 1) * (lanes[port] - 1)  # which side of the chain the lane is on, at each end
    there = here if far == LIFT else (1.0 - 2 * (far & 1)) * (lanes[port ^ 1] - 1)
    length = points[high, ALONG] - points[low, ALONG]
    change = length / 2  # where it goes from the one to the other
    if lanes[port] != lanes[port ^ 1]:
        wide = port if lanes[port] == 2 else port ^ 1
        change = min(math.exp(chain[wide, SHORT_LANE]) * frames[wide, UNIT], length)
        change = change if wide == port else length - change
    narrowest = math.inf
    for i in range(low, high + 1 if here * there < 0 else low):
        if points[i, WIDTH] < narrowest:
            narrowest, change = points[i, WIDTH], abs(points[i, ALONG] - points[start, ALONG])
    size = 0
    for i in range(start, end + step, step):
        run = abs(points[i, ALONG] - points[start, ALONG])
        if far == LIFT and run > change and size:
            break
        if (i - start) & 1 and i != end:  # every other point is plenty for the fit
            continue
        out[size, 0], out[size, 1] = points[i, X], points[i, Y]
        side = 0.0
        if here != 0 or there != 0:
            side = here + (there - here) * min(max(0.5 + (run - change) / unit, 0.0), 1.0)
            a, b = max(i - 3, low), min(i + 3, high)
            dx, dy = step * (points[b, X] - points[a, X]), step * (points[b, Y] - points[a, Y])
            shift = side * _offset(points, i) / max(math.sqrt(dx * dx + dy * dy), 1e-9)
            out[size, 0], out[size, 1] = out[size, 0] + shift * dy, out[size, 1] - shift * dx
        weight = 0.01 + points[i, SURE]
        totals[0] += weight
        totals[1] += weight * min(points[i, WIDTH], points[i, PEN] if side else math.inf)
        totals[2] += weight * points[i, PEAK]
        size += 1
    return size


@kernel
def _follow(
    points: np.ndarray,
    chains: np.ndarray,
    lanes: np.ndarray,
    chain: np.ndarray,
    partner: np.ndarray,
    halves: np.ndarray,
    frames: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points, starts, and for each stroke: sums of weight, width and darkness, and its chief lane's say and chain."""
    out = np.empty((2 * len(points) + len(partner) * (HALF_POINTS + 1), 2))
    starts, totals = np.empty(len(partner) + 1, np.int64), np.empty((len(partner), 5))
    done = np.empty(len(partner), np.bool_)
    for slot in range(len(partner)):
        done[slot] = slot & 1 >= lanes[slot >> 1]
    size = count = 0
    for turn in range(3):  # strokes that start in a place, then those that start along a chain, then rings
        for first in range(len(partner)):
            midway = _across(lanes, chain, first) == LIFT
            if done[first] or not (turn == 2 or (midway if turn else partner[first] == LIFT)):
                continue
            starts[count], slot, sums = size, whole(first), totals[count]
            sums[0], sums[1], sums[2], sums[3] = 0.0, 0.0, 0.0, 0.0
            while slot != LIFT and not done[slot]:
                backwards = turn == 1 and slot == first
                for k in range(0 if backwards else HALF_POINTS - 1, 0, -1):
                    out[size, 0], out[size, 1], size = halves[slot, k, 0], halves[slot, k, 1], size + 1
                ink_before = sums[1]
                added = _run_lane(points, chains, lanes, chain, frames, slot, out[size:], sums)
                for k in range(added // 2 if backwards else 0):
                    a, b = size + k, size + added - 1 - k
                    out[a, 0], out[a, 1], out[b, 0], out[b, 1] = out[b, 0], out[b, 1], out[a, 0], out[a, 1]
                # The lane with the most ink gives the colour, but merged lines may show another's pen.
                say = (sums[1] - ink_before) / (lanes[slot >> 1] * lanes[(slot >> 1) ^ 1]) ** 2
                if say > sums[3]:
                    sums[3], sums[4] = say, slot >> 2
                size, done[slot] = size + added, True
                leaving = slot if backwards else _across(lanes, chain, slot)
                if leaving == LIFT:
                    break
                done[leaving], slot = True, partner[leaving]
                for k in range(1, HALF_POINTS - (slot != LIFT)):
                    out[size, 0], out[size, 1], size = halves[leaving, k, 0], halves[leaving, k, 1], size + 1
            if turn == 2:
                out[size, 0], out[size, 1], size = out[starts[count], 0], out[starts[count], 1], size + 1
            count += 1
    starts[count] = size
    return out[:size], starts[: count + 1], totals[:count]


@kernel
def _unexplained(
    points: np.ndarray,
    hidden: np.ndarray,
    members: np.ndarray,
    starts: np.ndarray,
    lanes: np.ndarray,
    halves: np.ndarray,
) -> np.ndarray:
    """The stretches (first, last, place) inside places that the place's curves pass too far from."""
    lost, count = np.empty((len(hidden), 3), np.int64), 0
    for row in hidden:
        missed, proud, pen = 0, False, points[row[FIRST], PEN]
        for i in range(row[FIRST], row[LAST] + 1):
            nearest = math.inf
            for port in members[starts[row[FROM], 0] : starts[row[FROM] + 1, 0]]:
                for slot in range(2 * port, 2 * port + lanes[port]):
                    for k in range(HALF_POINTS):
                        dx, dy = halves[slot, k, 0] - points[i, X], halves[slot, k, 1] - points[i, Y]
                        nearest = min(nearest, dx * dx + dy * dy)
            missed += nearest > (0.6 * pen + 0.7) ** 2
            proud |= math.sqrt(nearest) + points[i, RADIUS] - pen / 2 > _PROUD * pen + 0.7
        if missed > 2 and (proud or missed > _SHORTEST_LOST * pen):
            lost[count, 0], lost[count, 1], lost[count, 2], count = row[FIRST], row[LAST], row[FROM], count + 1
    return lost[:count]
