"""Run it with: inspect eval inspect_task.py --model MODEL"""

from pathlib import Path

from aeb_answers import answer_in, is_right
from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, grouped, scorer, stderr
from inspect_ai.solver import TaskState, generate


@scorer(metrics=[accuracy(), stderr(), grouped(accuracy(), "challenge", all=False)])
def final_answer() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        reply = state.output.completion
        right = is_right(reply, target.text, state.metadata["family"])
        return Score(value=CORRECT if right else INCORRECT, answer=answer_in(reply))

    return score


@task
def aeb() -> Task:
    samples = json_dataset(str(Path(__file__).with_name("samples.jsonl")))
    return Task(dataset=samples, solver=generate(), scorer=final_answer())
