"""Makes the models of the text benchmark: export_text_models.py DATA_FOLDER OUT_FOLDER [NAME ...].

Needs `pip install "optimum[onnx]"`. The names are distilbert-sst2, t5-small, flan-t5-base and minilm-mrpc.
"""

import random
import sys
import tempfile
from pathlib import Path

import torch
from optimum.exporters.onnx import main_export
from transformers import AutoModelForSequenceClassification, AutoTokenizer

CLASSIFIER, GENERATOR = "text-classification", "text2text-generation-with-past"
PUBLISHED = {
    "distilbert-sst2": ("distilbert/distilbert-base-uncased-finetuned-sst-2-english", CLASSIFIER),
    "t5-small": ("google-t5/t5-small", GENERATOR),
    "flan-t5-base": ("google/flan-t5-base", GENERATOR),
}
ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
PAIRS_A_CLASS, BATCH, LEARNING_RATE = 512, 16, 1e-4


def fine_tune_on_mrpc(train: Path, out: str) -> None:
    """One short epoch: enough for a model that reads both sentences, far from the best that MiniLM can do."""
    torch.manual_seed(0)
    rows = [line.split("\t") for line in train.read_text(encoding="utf-8-sig").splitlines()[1:]]
    rows = [row for label in "01" for row in [row for row in rows if row[0] == label][:PAIRS_A_CLASS]]
    random.Random(0).shuffle(rows)
    rows.sort(key=lambda row: (len(row[3]) + len(row[4])) // 100)
    batches = [rows[start : start + BATCH] for start in range(0, len(rows), BATCH)]
    random.Random(0).shuffle(batches)
    tokenizer = AutoTokenizer.from_pretrained(ENCODER)
    model = AutoModelForSequenceClassification.from_pretrained(
        ENCODER, id2label={0: "different", 1: "paraphrase"}, ignore_mismatched_sizes=True
    )
    optimiser = torch.optim.AdamW(model.train().parameters(), LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, len(batches), pct_start=0.1)
    for batch in batches:
        feeds = tokenizer([row[3] for row in batch], [row[4] for row in batch], padding=True, return_tensors="pt")
        model(**feeds, labels=torch.tensor([int(row[0]) for row in batch])).loss.backward()
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    model.save_pretrained(out)
    tokenizer.save_pretrained(out)


def main(data: Path, out: Path, names: list[str]) -> None:
    for name in names or [*PUBLISHED, "minilm-mrpc"]:
        with tempfile.TemporaryDirectory() as tuned:
            if name == "minilm-mrpc":
                fine_tune_on_mrpc(data / "text/mrpc/train.tsv", tuned)
            source, task = PUBLISHED.get(name, (tuned, CLASSIFIER))
            main_export(source, out / name, task=task, no_post_process=True, do_validation=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
