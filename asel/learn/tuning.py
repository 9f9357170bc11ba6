"""Bayesian optimisation of a learner's settings: a Gaussian process with a Matérn 5/2 kernel."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from asel.arrays import Floats
from asel.io import files
from asel.learn.learner import Range

Space = Mapping[str, Range | Sequence[str]]
Settings = dict[str, Any]

_CANDIDATES = 1000
_REFIT_EVERY = 10  # trials between fits of the kernel's own parameters
_OPTIMISM = 2.576  # standard deviations in the upper confidence bound


def search(
    space: Space, score: Callable[[Settings], float], trials: int, seed: int
) -> Iterator[tuple[Settings, bool, float]]:
    """Yield (settings, whether they were drawn at random, their score). A tenth are: the paper's 33 of 333."""
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    rng, random_trials = np.random.default_rng(seed), max(trials // 10, min(trials, 4))
    kernel = kernels.Matern(1.0, (0.05, 20), nu=2.5) + kernels.WhiteKernel(0.1, (1e-4, 10))
    points: list[Floats] = []
    scores: list[float] = []
    for trial in range(trials):
        candidates = rng.random((_CANDIDATES, len(space)))
        chosen = 0
        if trial >= random_trials:
            optimizer = None if (trial - random_trials) % _REFIT_EVERY else "fmin_l_bfgs_b"
            process = GaussianProcessRegressor(kernel, optimizer=optimizer, normalize_y=True).fit(points, scores)
            kernel, (mean, deviation) = process.kernel_, process.predict(candidates, return_std=True)
            chosen = int(np.argmax(mean + _OPTIMISM * np.sqrt(np.maximum(deviation**2 - _noise(process, scores), 0))))
        settings = {
            name: _value(space[name], share) for name, share in zip(space, candidates[chosen].tolist(), strict=True)
        }
        points.append(candidates[chosen])
        scores.append(score(settings))
        yield settings, trial < random_trials, scores[-1]


def _noise(process: Any, scores: list[float]) -> float:
    """The part of the predicted variance that another trial cannot reduce."""
    return process.kernel_.k2.noise_level * float(np.var(scores))


def _value(choices: Range | Sequence[str], share: float) -> Any:
    if not isinstance(choices, Range):
        return choices[int(share * len(choices))]
    low, high, logarithmic = choices
    if isinstance(low, int):
        return low + int(share * (high - low + 1))
    return float(f"{low * (high / low) ** share if logarithmic else low + share * (high - low):.4g}")


def remembered(score: Callable[[Settings], float], identity: bytes) -> Callable[[Settings], float]:
    """Keep every score in the user's cache folder. A search is deterministic, so run again it resumes.

    `identity` must cover all that a score depends on besides the settings and this package's code.
    """
    code = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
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
