"""Compares a reply with a target of samples.jsonl, for Inspect and for lm-evaluation-harness."""

import re
from typing import Any

MARK = re.compile(r"\banswer\s*(?:is\b\s*:?|[:=])\s*(.+)", re.IGNORECASE)


def answer_in(reply: str) -> str:
    """What follows the last "ANSWER:", or else the last line."""
    text = re.sub(r"\*\*|`", "", reply.split("</think>")[-1]).strip()
    marked: list[str] = MARK.findall(text)
    return (marked or text.splitlines() or [""])[-1].strip()


def words_of(answer: str) -> list[str]:
    return re.findall(r"-?\d+(?:\.\d+)?|[^\W\d]+", answer.lower())


def is_right(reply: str, target: str, family: str) -> bool:
    """In a program's output every character counts. Elsewhere case and punctuation do not."""
    answer = answer_in(reply)
    if family == "program":
        return "".join(answer.split()) == "".join(target.split())
    return words_of(answer) == words_of(target)


def process_results(doc: dict[str, Any], results: list[str]) -> dict[str, float]:
    return {"exact_match": float(is_right(results[0], doc["target"], doc["metadata"]["family"]))}
