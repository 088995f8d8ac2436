"""The peer's half of `fitting_peer.py`, for an interpreter that has cpm-toolbox.

Fits the first people of cpm's bandit data, and prints the data, results and seconds as JSON.
"""

import json
import sys
import time
import warnings
from importlib.util import find_spec

import numpy as np
from cpm.applications.reinforcement_learning import RLRW
from cpm.datasets import load_bandit_data
from cpm.hierarchical import EmpiricalBayes
from cpm.optimisation import FminBound, minimise


def optimiser(data, prior):
    return FminBound(
        model=RLRW(data=data[data["ppt"] == data["ppt"].iloc[0]], dimensions=4),
        data=data.groupby("ppt"),
        minimisation=minimise.LogLikelihood.bernoulli,
        number_of_starts=2,
        prior=prior,
        ppt_identifier="ppt",
        approx_grad=True,
    )


def timed(fit):
    start = time.process_time()
    fit.optimise()
    return time.process_time() - start


warnings.simplefilter("ignore")
np.random.seed(0)
data = load_bandit_data()
data = data[data["ppt"].isin(data["ppt"].unique()[: int(sys.argv[1])])]
data = data.assign(observed=data["response"])
timed(optimiser(data[data["ppt"] == data["ppt"].iloc[0]], False))  # Compiles, if it has Numba.
alone = optimiser(data, False)
together = EmpiricalBayes(optimiser(data, True), iteration=3, chain=1, quiet=True)
result = {"numba": bool(find_spec("numba")), "alone": timed(alone), "together": timed(together)}
result["nll"] = [float(fit["fun"]) for fit in alone.fit]
result["population"] = together.output[0]["hyperparameters"]
print(json.dumps(result | {"data": data.to_dict("list")}))
