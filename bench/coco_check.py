"""Scores an exported detection collection with pycocotools, and holds the figures against the run's.

    aeb export RUN --out DIR && aeb result RUN --json > result.json
    python bench/coco_check.py DIR result.json

It needs pycocotools, uses no code of aeb, and exits with 1 where a figure is off by more than 0.001.
"""

import contextlib
import io
import json
import sys
from pathlib import Path

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

TOLERANCE = 0.001


def scores(folder: Path, name: str) -> dict[str, float]:
    detections = json.loads((folder / "coco" / f"detections_{name}.json").read_text(encoding="utf-8"))
    if not detections:  # pycocotools cannot load an empty list.
        return {"map50": 0.0, "map": 0.0}
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(str(folder / "coco" / f"instances_{name}.json"))
        evaluation = COCOeval(truth, truth.loadRes(detections), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return {"map50": float(evaluation.stats[1]), "map": float(evaluation.stats[0])}


def main(folder: Path, result: Path) -> int:
    gaps = []
    print(f"{'challenge':<12}{'mAP50, aeb':>12}{'pycocotools':>13}{'mAP, aeb':>12}{'pycocotools':>13}")
    for challenge in json.loads(result.read_text(encoding="utf-8"))["challenges"]:
        if not challenge["metrics"][0]:
            print(f"{challenge['id']:<12}has no valid change")
            continue
        ours, theirs = challenge["metrics"][0]["changed"], scores(folder, challenge["id"])
        print(f"{challenge['id']:<12}" + "".join(f"{ours[key]:>12.4f}{theirs[key]:>13.4f}" for key in theirs))
        gaps += [abs(ours[key] - theirs[key]) for key in theirs]
    if not gaps:
        print("There is nothing to compare.")
        return 1
    print(f"largest difference: {max(gaps):.6f}")
    return int(max(gaps) > TOLERANCE)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
