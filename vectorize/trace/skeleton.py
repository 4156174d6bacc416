"""Thinning ink to a graph of pixels. The work grows with the ink, not with the page."""

import numpy as np

from cloud2curve.curves.jit import inner, kernel

STRAIGHT, DIAGONAL = 5, 7  # chamfer steps: a depth of 5 is one pixel
_WALKED, _QUEUED = 3, 5  # states of an inked pixel, which stay odd


def _removable() -> np.ndarray:
    """For each ring of eight neighbours, whether the centre goes: in Guo and Hall's two passes, and in a last one."""
    n, ne, e, se, s, sw, w, nw = (np.arange(256) >> np.arange(8)[:, None]) & 1
    simple = (1 - n) * (ne | e) + (1 - e) * (se | s) + (1 - s) * (sw | w) + (1 - w) * (nw | n) == 1
    around = np.minimum((nw | n) + (ne | e) + (se | s) + (sw | w), (n | ne) + (e | se) + (s | sw) + (w | nw))
    border = simple & (around >= 2) & (around <= 3)
    not_an_end = n + ne + e + se + s + sw + w + nw > 1
    return np.array([border & ((s | sw | 1 - nw) & w == 0), border & ((n | ne | 1 - se) & e == 0), simple & not_an_end])


_REMOVABLE = _removable()


def skeletonize(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Thin a mask whose border is empty, and walk the result from node to node.

    Returns the depth of every pixel in the ink; the flat indices of the walked pixels; a row (first, last, node at
    first, node at last) for each walk; and each node's flat index, with ends and forks in reading order.
    """
    state = mask.ravel() & 1
    inked = np.flatnonzero(state.view(bool))
    depth = np.zeros(mask.size, np.uint16)
    width = mask.shape[1]
    ring = np.array([-width, 1 - width, 1, width + 1, width, width - 1, -1, -width - 1])
    pixels = _thin(state, inked, ring, _REMOVABLE, depth)
    nodes = pixels[_is_node(state, pixels, ring)]
    walked, edges, nodes = _walk(state, pixels, nodes, ring)
    return depth.reshape(mask.shape), walked, edges, nodes


@inner
def _neighbours(state: np.ndarray, at: int, ring: np.ndarray) -> int:
    code = 0
    for k in range(8):
        code |= (state[np.uint64(at + ring[k])] & 1) << k
    return code


@inner
def _touches(state: np.ndarray, at: int, ring: np.ndarray, step: int) -> bool:
    """Whether a neighbour is inked and linked. A diagonal one isn't, if the way to it leads round a corner too."""
    around = step & 1 and (state[at + ring[step - 1]] or state[at + ring[(step + 1) & 7]])
    return state[at + ring[step]] != 0 and not around


@kernel
def _thin(
    state: np.ndarray, inked: np.ndarray, ring: np.ndarray, removable: np.ndarray, depth: np.ndarray
) -> np.ndarray:
    front, doomed = np.empty(len(inked), np.int64), np.empty(len(inked), np.int64)
    size, width = 0, ring[4]
    for at in inked:
        diagonal = min(depth[at - width - 1], depth[at - width + 1]) + DIAGONAL
        depth[at] = min(min(depth[at - 1], depth[at - width]) + STRAIGHT, diagonal)
    for k in range(len(inked) - 1, -1, -1):
        at = inked[k]
        diagonal = min(depth[at + width - 1], depth[at + width + 1]) + DIAGONAL
        depth[at] = min(depth[at], min(min(depth[at + 1], depth[at + width]) + STRAIGHT, diagonal))
        if depth[at] == STRAIGHT:
            front[size], state[at] = at, _QUEUED
            size += 1
    turn = 0
    while size:
        kept = gone = 0
        for k in range(size):
            at = front[k]
            code = _neighbours(state, at, ring)
            if removable[turn & 1, code]:
                doomed[gone] = at
                gone += 1
            elif removable[1 - (turn & 1), code]:
                front[kept] = at
                kept += 1
            else:
                state[at] = 1  # at rest until a neighbour goes
        for k in range(gone):
            state[doomed[k]] = 0
        for k in range(gone):
            for step in range(8):
                at = doomed[k] + ring[step]
                if state[at] == 1:
                    front[kept], state[at] = at, _QUEUED
                    kept += 1
        size, turn = kept, turn + 1
    for at in inked:
        if state[at] and removable[2, _neighbours(state, at, ring)]:
            state[at] = 0
        if state[at]:
            front[size] = at
            size += 1
    return front[:size]


@kernel
def _is_node(state: np.ndarray, pixels: np.ndarray, ring: np.ndarray) -> np.ndarray:
    found = np.empty(len(pixels), np.bool_)
    for k in range(len(pixels)):
        count = 0
        for step in range(8):
            count += _touches(state, pixels[k], ring, step)
        found[k] = count != 2
    return found


@kernel
def _walk(
    state: np.ndarray, pixels: np.ndarray, known: np.ndarray, ring: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    most = 4 * len(known) + len(pixels) // 3 + 1
    walked, edges = np.empty(len(pixels) + 2 * most, np.int64), np.empty((most, 4), np.int64)
    nodes = np.empty(len(pixels), np.int64)
    node_state, size, edge_count, node_count = 7, 0, 0, 0
    for at in known:
        state[at] = node_state
    for k in range(len(known) + len(pixels)):  # from each node, then round each ring that has none
        start = known[k] if k < len(known) else pixels[k - len(known)]
        if k >= len(known) and state[start] != 1:
            continue
        nodes[node_count], state[start], alone = start, node_state, True
        for step in range(9):
            at, before = start + ring[step] if step < 8 else start, start
            linked = step < 8 and _touches(state, start, ring, step)
            alone = alone and not linked
            if not (alone if step == 8 else linked and (state[at] == 1 or (state[at] == node_state and at > start))):
                continue
            edges[edge_count, 0], walked[size] = size, start
            size += 1
            while state[at] == 1:
                walked[size], state[at] = at, _WALKED
                size += 1
                for turn in range(8):
                    if _touches(state, at, ring, turn) and at + ring[turn] != before:
                        at, before = at + ring[turn], at
                        break
            low, high = 0, len(known)
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if known[middle] < at else (low, middle)
            walked[size] = at
            edges[edge_count, 1], edges[edge_count, 2] = size, node_count
            edges[edge_count, 3] = node_count if at == start else low
            size, edge_count = size + 1, edge_count + 1
        node_count += 1
    return walked[:size], edges[:edge_count], nodes[:node_count]
