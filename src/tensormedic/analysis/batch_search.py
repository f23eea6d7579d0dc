"""Chooses the batch sizes to try, and works out the largest that fits from what they took."""

import math
from dataclasses import dataclass, field

from tensormedic.analysis.finding import Memory, Report

_FIRST_SIZE, _LARGEST_SIZE = 8, 2**20
_MOST_TRIALS = 5
_MOST_BLIND_TRIALS = 12  # where a trial tells only whether it fitted
# A line through small trials is not trusted further than this many times the larger of them.
_REACH = 5
_SMALLEST_STRIDE, _LARGEST_STRIDE = 4, 64
_AFTER_A_FAILURE = 0.88
# The last trial aims a little above the answer, which then lies between two sizes that have run.
_AIM_WITHIN_MARGIN = 0.3
# The search ends once a size this near to the estimate has run.
_NEAR, _BLIND_NEAR = 0.98, 0.8
_LEVEL = 1.05
_ROUND_TO, _ROUNDING_LOSS = 8, 0.02


@dataclass(frozen=True)
class Trial:
    size: int
    has_fitted: bool  # it took its steps within the whole budget
    peak_bytes: int | None = None  # of its training; None where there is no figure
    start_bytes: int = 0  # as its first step began


@dataclass
class Search:
    budget_bytes: int
    margin: float
    samples: int | None = None  # a batch cannot be larger than the data
    trials: list[Trial] = field(default_factory=list)

    @property
    def _target(self) -> float:
        return self.budget_bytes * (1 - self.margin)

    @property
    def _measured(self) -> list[tuple[int, int]]:
        return sorted((e.size, e.peak_bytes) for e in self.trials if e.has_fitted and e.peak_bytes)

    @property
    def _largest_fitted(self) -> int:
        return max((each.size for each in self.trials if each.has_fitted), default=0)

    @property
    def _smallest_failed(self) -> float:
        return min((each.size for each in self.trials if not each.has_fitted), default=math.inf)

    def line(self) -> tuple[float, float] | None:
        """Returns the fixed bytes and those for each sample, or None if memory did not rise.

        It goes through the largest trial, and the largest that is at most half of that. Sizes
        that lie nearer would multiply the noise.
        """
        if len(self._measured) < 2:
            return None
        *smaller, (size, peak) = self._measured
        other, its_peak = max((each for each in smaller if 2 * each[0] <= size), default=smaller[0])
        slope = (peak - its_peak) / (size - other)
        return (peak - slope * size, slope) if slope > 0 else None

    def _estimate(self, margin_used: float = 0.0) -> float | None:
        line, level = self.line(), self._target + margin_used * self.margin * self.budget_bytes
        return (level - line[0]) / line[1] if line else None

    def next_size(self) -> int | None:
        """Returns the size to try, or None once the answer is known."""
        if not self.trials:
            return _FIRST_SIZE
        fitted, failed = self._largest_fitted, self._smallest_failed
        if not fitted:
            return 1 if failed > 1 else None
        is_blind = not self._measured
        if len(self.trials) >= (_MOST_BLIND_TRIALS if is_blind else _MOST_TRIALS):
            return None
        wanted = self._blind_guess(fitted, failed) if is_blind else self._guess(fitted, failed)
        most = self.samples or _LARGEST_SIZE
        size = most if wanted >= most else _rounded(wanted)
        is_new = all(each.size != size for each in self.trials) and 1 <= size < failed
        return size if is_new else None

    def _blind_guess(self, fitted: int, failed: float) -> float:
        if failed == math.inf:
            return fitted * _SMALLEST_STRIDE**2
        return fitted if fitted >= _BLIND_NEAR * failed else _halfway_by_ratio(fitted, failed)

    def _guess(self, fitted: int, failed: float) -> float:
        estimate, (_, peak) = self._estimate(), self._measured[-1]
        if estimate is None and peak > self._target:
            return 1
        if estimate is None:
            # All that the steps took is charged to the batch, so this size is sure to fit.
            start = next(each.start_bytes for each in self.trials if each.size == fitted)
            stride = (self._target - start) / max(1, peak - start)
            estimate = fitted * min(max(stride, _SMALLEST_STRIDE), _LARGEST_STRIDE)
        elif _NEAR * estimate <= fitted:
            return fitted
        elif estimate > _REACH * fitted and len(self.trials) + 2 < _MOST_TRIALS:
            estimate = min(estimate / 2, _LARGEST_STRIDE * fitted)
        else:
            estimate = self._estimate(_AIM_WITHIN_MARGIN) or estimate
        if estimate < _AFTER_A_FAILURE * failed:
            return estimate
        if self.line() is None:  # the guess may have been out by any factor
            return _halfway_by_ratio(fitted, failed)
        has_failed_twice = sum(not each.has_fitted for each in self.trials) > 1
        is_far = has_failed_twice or failed > _REACH * fitted
        return (fitted + failed) / 2 if is_far else _AFTER_A_FAILURE * failed

    @property
    def is_level(self) -> bool:
        """Whether the largest trial took hardly more than the smallest."""
        peaks = [peak for _, peak in self._measured]
        return (
            len(peaks) > 1 and peaks[-1] < _LEVEL * peaks[0] and self._smallest_failed == math.inf
        )

    @property
    def is_open(self) -> bool:
        """Whether the trials ran out while the answer was still well below the limit."""
        limit = min(self._estimate() or math.inf, self._smallest_failed)
        return (self.answer() or 0) < _BLIND_NEAR * (1 - self.margin) * (limit - 1)

    def answer(self) -> int | None:
        """Returns a size that leaves the margin, and that is no larger than one that has run."""
        fitted, estimate = self._largest_fitted, self._estimate()
        if fitted and not self._measured:
            is_all = self._smallest_failed == math.inf
            return fitted if is_all else _rounded(max(1, fitted * (1 - self.margin)))
        within = max((size for size, peak in self._measured if peak <= self._target), default=0)
        found = max(within, _rounded(min(fitted, estimate or 0)))
        return min(found, self.samples or found) if found >= 1 else None


@dataclass
class Answer:
    memory: Memory
    search: Search
    why_none: Report | None = None  # the diagnosis of the smallest trial, if even that is too large


def _halfway_by_ratio(fitted: int, failed: float) -> float:
    return max(fitted + 1, math.sqrt(fitted * failed))


def _rounded(size: float) -> int:
    """Rounds down to a multiple of 8, which GPUs like, unless that gives up much."""
    round_size = int(size) // _ROUND_TO * _ROUND_TO
    return round_size if round_size >= (1 - _ROUNDING_LOSS) * size else int(size)
