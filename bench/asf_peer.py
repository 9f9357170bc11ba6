"""Run ASF's pairwise forests on ASlib scenarios, alone and behind its greedy presolver.

Usage: python -m bench.asf_peer SCENARIO_FOLDER...      (needs asf==0.1.8, liac-arff and PyYAML)
Prints the scenario, both closed gaps and the CPU seconds. The forests have 30 trees, to keep the run short.
"""

import sys
import time
from pathlib import Path

import pandas as pd
import yaml
from asf.presolving.greedy_presolver import GreedyPresolver
from asf.selectors import PairwiseClassifier
from sklearn.ensemble import RandomForestClassifier

from bench.aslib_score import Scenario, read_arff

for folder in map(Path, sys.argv[1:]):
    scenario = Scenario(folder)
    description = yaml.safe_load((folder / "description.txt").read_text())
    steps = [description["feature_steps"][step] for step in description["default_steps"]]
    columns = sorted({name for step in steps for name in step["provides"]})
    par10 = pd.DataFrame(scenario.seconds).T.map(scenario.par10)
    features = pd.DataFrame(read_arff(folder / "feature_values.arff")).set_index("instance_id")
    features = features.loc[par10.index, columns].astype(float).clip(-1e30, 1e30)
    folds = pd.Series(scenario.fold)[par10.index]

    start = time.process_time()
    alone, presolved = [], []
    for fold in folds.unique():
        train = folds != fold
        filled = features.fillna(features[train].median()).fillna(0)
        selector = PairwiseClassifier(estimator=RandomForestClassifier(30, random_state=0), budget=scenario.cutoff)
        selector.fit(filled[train], par10[train])
        presolver = GreedyPresolver(presolver_budget=0.1 * scenario.cutoff, cutoff_per_solver=scenario.cutoff / 30)
        presolver.fit(filled[train], par10[train])
        for instance, [(algorithm, _)] in selector.predict(filled[~train]).items():
            alone.append({"instance": instance, "algorithm": algorithm})
            presolved += [
                {"instance": instance, "position": position, "algorithm": name, "budget": budget}
                for position, (name, budget) in enumerate([*presolver.schedule, (algorithm, None)])
            ]
    gaps = [f"{scenario.score(picks)['gap_closed']:.3f}" for picks in (alone, presolved)]
    print(folder.name, *gaps, f"{time.process_time() - start:.0f}", flush=True)
