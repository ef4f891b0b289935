"""python -m aeb_export KIND SOURCE OUT. Prints JSON lines, each a `progress` or a `refusal`."""

import json
import sys
import warnings
from contextlib import redirect_stdout
from pathlib import Path

EVENTS = sys.stdout


def tell(kind: str, text: str) -> None:
    print(json.dumps({kind: text}), file=EVENTS, flush=True)


def export(kind: str, source: Path, out: Path) -> None:
    from .graph import Refusal, export_checked
    from .loaders import load

    try:
        original = load(kind, source, out)
        difference = export_checked(original, out / "model.onnx", lambda line: tell("progress", line))
        tell("progress", f"The export agrees with the original: its outputs differ by {difference:.0e} at most.")
    except Refusal as refusal:
        tell("refusal", str(refusal))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    try:
        with redirect_stdout(sys.stderr):
            export(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
    except ImportError as error:
        tell(
            "refusal",
            f"{sys.executable} lacks a package ({' '.join(str(error).split())[:200]}). Run pip install torch onnx "
            "onnxruntime transformers timm with it, or unset AEB_PYTHON and aeb installs its own",
        )
