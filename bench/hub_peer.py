"""What Transformers itself detects, as COCO results: hub_peer.py MODEL INSTANCES.json IMAGES OUT.json."""

import json
import sys
from pathlib import Path

import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModelForObjectDetection

LEAST_SCORE = 0.01


@torch.no_grad()
def main(name: str, instances: Path, images: Path, out: Path) -> None:
    processor, model = AutoImageProcessor.from_pretrained(name), AutoModelForObjectDetection.from_pretrained(name)
    results = []
    for entry in json.loads(instances.read_text())["images"]:
        image = Image.open(images / entry["file_name"]).convert("RGB")
        outputs = model(**processor(image, return_tensors="pt"))
        [found] = processor.post_process_object_detection(outputs, LEAST_SCORE, [(image.height, image.width)])
        for box, score, label in zip(found["boxes"], found["scores"], found["labels"], strict=True):
            # aeb clips its boxes to the picture.
            left, top, right, bottom = box.clamp(min=0).minimum(torch.tensor(image.size * 2)).tolist()
            bbox = [left, top, right - left, bottom - top]
            results.append({"image_id": entry["id"], "category_id": int(label), "score": float(score), "bbox": bbox})
    out.write_text(json.dumps(results))


if __name__ == "__main__":
    main(sys.argv[1], *map(Path, sys.argv[2:5]))
