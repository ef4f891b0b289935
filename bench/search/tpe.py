"""Optuna's TPE as a peer. It reads the operators from its first line, then asks for scores a line at a time."""

import json
import sys
import warnings
from itertools import zip_longest
from typing import Any

import optuna

STARTUP_TRIALS = 20
# The pruner would let its first trials run to the last rung. A rung opens once the study has spent this many times it.
PATIENCE = 12


def suggest_step(trial: Any, operator: dict[str, Any]) -> dict[str, Any]:
    """Parameters are named by operator, so that what is learnt of one holds at any place in a recipe."""
    values = {}
    for each in operator["parameters"]:
        suggest = trial.suggest_int if each.get("integer") else trial.suggest_float
        name = f"{operator['name']}.{each['name']}"
        values[each["name"]] = suggest(name, each["min"], each["max"], log=each.get("log", False))
    return {"operator": operator["name"], "parameters": values}


def main() -> None:
    space = json.loads(sys.stdin.readline())
    operators = {operator["name"]: operator for operator in space["operators"]}

    def objective(trial: Any) -> float:
        places = range(trial.suggest_int("length", 1, space["maxLength"]))
        names = dict.fromkeys(trial.suggest_categorical(f"operator {place}", list(operators)) for place in places)
        steps = [suggest_step(trial, operators[name]) for name in names]
        for samples, following in zip_longest(space["rungs"], space["rungs"][1:]):
            print(json.dumps({"trial": trial.number, "steps": steps, "samples": samples}), flush=True)
            score, spent = json.loads(sys.stdin.readline())
            trial.report(score, samples)
            if following and (trial.should_prune() or spent < PATIENCE * following):
                raise optuna.TrialPruned
        return float(score)

    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(
        seed=space["seed"], n_startup_trials=STARTUP_TRIALS, multivariate=True, group=True
    )
    pruner = optuna.pruners.SuccessiveHalvingPruner(min_resource=space["rungs"][0], reduction_factor=3)
    optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner).optimize(objective)


if __name__ == "__main__":
    main()
