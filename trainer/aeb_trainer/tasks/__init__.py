"""The tasks whose truth is no class, by the name of their loss."""

from .detection import Detector
from .multi_label import Labeller
from .regression import Regressor
from .segmentation import Segmenter
from .task import TaskNetwork

TASKS: dict[str, type[TaskNetwork]] = {
    "log-huber": Regressor,
    "binary-cross-entropy": Labeller,
    "pixel-cross-entropy": Segmenter,
    "detection-head": Detector,
}
