"""Print the algorithm of least mean loss in the labels tables that are named."""

import sys

from asel.tables import labels

if __name__ == "__main__":
    labelled = labels.read(sys.argv[1:])
    print(labelled.algorithms[labels.single_best(labelled.loss.mean(axis=0))])
