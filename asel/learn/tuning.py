"""Bayesian optimisation of a learner's settings: a Gaussian process with a Matérn 5/2 kernel."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from asel.arrays import Floats
from asel.io import files
from asel.learn.learner import Range, Space

Settings = dict[str, Any]

_CANDIDATES = 1000
_REFIT_EVERY = 10  # trials between fits of the kernel's own parameters
_OPTIMISM = 2.576  # standard deviations in the upper confidence bound


class Trial(NamedTuple):
    settings: Settings
    is_random: bool  # or else guided by the trials before it
    score: float


def search(space: Space, score: Callable[[Settings], float], trials: int, seed: int) -> Iterator[Trial]:
    """The first tenth of the trials are random, as the paper's 33 of 333 are."""
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    rng = np.random.default_rng(seed)
    random_trials = max(trials // 10, min(trials, 4))
    signal = kernels.Matern(length_scale=1.0, length_scale_bounds=(0.05, 20), nu=2.5)
    kernel = signal + kernels.WhiteKernel(noise_level=0.1, noise_level_bounds=(1e-4, 10))
    points: list[Floats] = []  # in the unit cube
    scores: list[float] = []
    for number in range(trials):
        candidates = rng.random((_CANDIDATES, len(space)))
        point = candidates[0]
        if number >= random_trials:
            refits = (number - random_trials) % _REFIT_EVERY == 0
            process = GaussianProcessRegressor(kernel, optimizer="fmin_l_bfgs_b" if refits else None, normalize_y=True)
            kernel = process.fit(points, scores).kernel_
            point = candidates[_upper_confidence_bound(process, candidates, scores).argmax()]
        settings = {name: _value(space[name], share) for name, share in zip(space, point.tolist(), strict=True)}
        points.append(point)
        scores.append(score(settings))
        yield Trial(settings, is_random=number < random_trials, score=scores[-1])


def _upper_confidence_bound(process: Any, candidates: Floats, scores: list[float]) -> Floats:
    mean, deviation = process.predict(candidates, return_std=True)
    noise = process.kernel_.k2.noise_level * float(np.var(scores))  # the variance that no further trial can reduce
    return mean + _OPTIMISM * np.sqrt(np.maximum(deviation**2 - noise, 0))


def _value(choices: Range | Sequence[str], share: float) -> Any:
    if not isinstance(choices, Range):
        return choices[int(share * len(choices))]
    low, high, logarithmic = choices
    if isinstance(low, int):
        return low + int(share * (high - low + 1))
    value = low * (high / low) ** share if logarithmic else low + share * (high - low)
    return float(f"{value:.4g}")


def remembered(score: Callable[[Settings], float], identity: bytes) -> Callable[[Settings], float]:
    """Keep every score in the user's cache folder. A search is deterministic, so run again it resumes.

    `identity` must cover all that a score depends on besides the settings and this package's code.
    """
    package = Path(__file__).parents[1]
    code = b"".join(path.read_bytes() for path in sorted(package.rglob("*.py")))
    folder = files.cache_folder("trials")
    path = folder / f"{hashlib.sha256(code + identity).hexdigest()[:32]}.json" if folder else None
    known = json.loads(path.read_text()) if path and path.exists() else {}

    def recall(settings: Settings) -> float:
        if (key := json.dumps(settings)) not in known:
            known[key] = score(settings)
            if path:
                files.write(path, json.dumps(known))
        return known[key]

    return recall
