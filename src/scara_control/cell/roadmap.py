"""Find a free polyline in the joints, on a seeded probabilistic roadmap that is checked lazily.

A SCARA's obstacles mostly stand below it, so the first roadmap is small and has the tool at its
top. Only if that fails come larger ones, with every height and every angle of the wrist.
"""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from scara_control.cell.bodies import Indices
from scara_control.model.kinematics import SLIDE, WRIST, Array

Blockers = Callable[[Array], Indices]
"""For paths of the shape (paths, rows, 4), gives the pair that blocks each one, or -1."""

# Each roadmap's nodes, and how many of its edges are checked at a time.
_ROADMAPS = ((70, 40), (350, 100), (1500, 250))
_NEIGHBOURS, _MOST_ROUNDS = 10, 24


class Roadmap:
    """``ranges`` has each joint's two ends, and ``weights`` its seconds per unit of travel."""

    def __init__(self, blockers: Blockers, ranges: Array, top: float, weights: Array) -> None:
        self._blockers, self._ranges, self._top, self._weights = blockers, ranges, top, weights
        self._random = np.random.default_rng(0)
        # How many edges each pair has blocked.
        self.blocked: Counter[int] = Counter()

    def search(self, start: Array, goals: Sequence[Array]) -> list[Array]:
        """Return free polylines from ``start``, each to one of ``goals``, or none."""
        ends = np.array([start, *goals])
        lifted = ends.copy()
        lifted[:, SLIDE] = self._top
        nodes = np.vstack([ends, lifted])
        for size, batch in _ROADMAPS:
            fresh = self._samples(size, ends, anywhere=size > _ROADMAPS[0][0])
            nodes = np.vstack([nodes, fresh[self._blockers(fresh[:, None]) < 0]])
            if routes := self._connect(nodes, len(ends), batch):
                return routes
        return []

    def _samples(self, count: int, ends: Array, anywhere: bool) -> Array:
        low, high = self._ranges.T
        # The R2 sequence covers the plane of shoulder and elbow more evenly than chance does.
        even = self._random.random(4) + np.arange(count)[:, None] * [0.7548777, 0.5698403, 0, 0]
        q = low + (high - low) * (even % 1)
        nearness = 1 / (1e-9 + (((q[:, None] - ends) * self._weights)[:, :, :2] ** 2).sum(axis=2))
        q[:, SLIDE], q[:, WRIST] = self._top, nearness @ ends[:, WRIST] / nearness.sum(axis=1)
        if anywhere:
            other, around = q[: count // 3], q[-count // 4 :]
            other[:, SLIDE] = self._random.uniform(low[SLIDE], high[SLIDE], len(other))
            other[::2, SLIDE] = self._top
            other[:, WRIST] += self._random.uniform(-np.pi, np.pi, len(other))
            spread = self._random.choice([0.01, 0.03, 0.08], (len(around), 1)) * (high - low)
            around[:] = self._random.normal(ends[np.arange(len(around)) % len(ends)], spread)
        return np.asarray(np.clip(q, low, high))

    def _connect(self, nodes: Array, ends: int, batch: int) -> list[Array]:
        """Check the edges that could give the shortest routes, until one has no other."""
        scaled = nodes * self._weights
        squares = (scaled**2).sum(axis=1)
        lengths = np.sqrt(np.maximum(squares[:, None] + squares - 2 * scaled @ scaled.T, 1e-12))
        count = min(_NEIGHBOURS + 1, len(nodes) - 1)
        linked = np.zeros(lengths.shape, bool)
        np.put_along_axis(linked, np.argpartition(lengths, count, axis=1)[:, :count], True, axis=1)
        linked[: 2 * ends, : 2 * ends] = True
        a, b = np.nonzero(np.triu(linked | linked.T, 1))
        length, checked = lengths[a, b], np.zeros(len(a), bool)
        for _ in range(_MOST_ROUNDS):
            graph = _Graph(len(nodes), a, b, length)
            from_start, to_goal = graph.distances([0]), graph.distances(range(1, ends))
            if np.isinf(to_goal[0]):
                break
            through = np.minimum(from_start[a] + to_goal[b], from_start[b] + to_goal[a]) + length
            edges = np.argsort(np.where(checked, np.inf, through), kind="stable")[:batch]
            edges = edges[~checked[edges] & np.isfinite(through[edges])]
            if len(edges):
                found = self._blockers(np.stack([nodes[a[edges]], nodes[b[edges]]], axis=1))
                self.blocked.update(found[found >= 0].tolist())
                checked[edges], length[edges[found >= 0]] = True, np.inf
            sure = checked & np.isfinite(length)
            graph = _Graph(len(nodes), a[sure], b[sure], length[sure])
            reached = graph.distances([0])
            if goals := [goal for goal in range(1, ends) if np.isfinite(reached[goal])]:
                return [nodes[graph.way_back(goal, reached)[::-1]] for goal in goals]
        return []


class _Graph:
    def __init__(self, count: int, a: Indices, b: Indices, length: Array) -> None:
        own = np.arange(count)
        heads = np.concatenate([own, a, b])
        order = np.argsort(heads, kind="stable")
        # The edges into each node, of which the first is from the node itself.
        self._first = np.searchsorted(heads[order], np.arange(count + 1))
        self._tails = np.concatenate([own, b, a])[order]
        self._lengths = np.concatenate([np.zeros(count), length, length])[order]

    def distances(self, sources: Sequence[int]) -> Array:
        """Return each node's distance from the nearest source, by Bellman and Ford's method."""
        distances = np.full(len(self._first) - 1, np.inf)
        distances[list(sources)] = 0.0
        while True:
            better = np.minimum.reduceat(distances[self._tails] + self._lengths, self._first[:-1])
            if (better == distances).all():
                return distances
            distances = better

    def way_back(self, node: int, distances: Array) -> list[int]:
        way = [node]
        while distances[way[-1]]:
            edges = slice(self._first[way[-1]] + 1, self._first[way[-1] + 1])
            tails = self._tails[edges]
            way.append(int(tails[(distances[tails] + self._lengths[edges]).argmin()]))
        return way
