"""Turns Python values into the command's words. The command checks them."""

import inspect
import json
import os
import site
import sys
import sysconfig
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from aeb.errors import UserError

PathLike = str | os.PathLike[str]
Model = PathLike | Callable[..., object]
"""Whatever `--model` takes, or a function at the top level of a module."""

# Lists the functions that were handed over, so that a script which starts a run as it is imported can tell.
HANDED_OVER = "AEB_HANDED_OVER"


def listed(values: Any) -> list[Any]:
    if values is None:
        return []
    # Not any iterable: a data frame or a network is one value, to be refused as such.
    return list(values) if isinstance(values, list | tuple) else [values]


def flags(name: str, values: Any) -> list[str]:
    """Joined by "=", so that a value which starts with a dash stays a value."""
    return [f"--{name}={_word(value)}" for value in listed(values)]


def setting_flags(settings: Mapping[str, object]) -> list[str]:
    """As JSON, which is YAML, so that a text such as "no" or "a: b" stays that text."""
    return [f"--set={key}={json.dumps(value, ensure_ascii=False, default=_plain)}" for key, value in settings.items()]


def environment_for(*models: Any) -> dict[str, str]:
    """A model in Python runs in this interpreter, unless the caller's environment names another."""
    python = {"AEB_MODEL_PYTHON": os.environ.get("AEB_MODEL_PYTHON") or sys.executable}
    functions = [_address_of(model) for each in models for model in listed(each) if callable(model)]
    if not functions:
        return python
    if os.environ.get(HANDED_OVER) == json.dumps(functions):
        raise UserError(
            f"aeb imports {functions[0]} to call it, and the file calls aeb again as it is imported. "
            'Put that call under `if __name__ == "__main__":`.'
        )
    return {**python, "PYTHONPATH": os.pathsep.join(_added_to_path()), HANDED_OVER: json.dumps(functions)}


def _added_to_path() -> list[str]:
    """The folders that a script, pytest or a notebook has made importable. A new interpreter finds the rest itself."""
    own = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
    libraries = [Path(folder).resolve() for folder in own]
    folders = (Path(folder).resolve() for folder in sys.path)
    return [str(each) for each in folders if each.is_dir() and not any(map(each.is_relative_to, libraries))]


def _word(value: Any) -> str:
    if isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    if isinstance(value, int | float):
        # A share may not have an exponent.
        return f"{value:.15f}".rstrip("0").rstrip(".")
    if callable(value):
        return _address_of(value)
    raise UserError(f"aeb takes paths, and not a {type(value).__name__}. Save it to a file, and pass the file's path.")


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    raise UserError(f"A setting cannot be a {type(value).__name__}. Give texts, numbers, paths, lists and dicts.")


def _address_of(function: Callable[..., object]) -> str:
    """Another process imports the function, so it has to be found again by its file and its name."""
    name = getattr(function, "__name__", type(function).__name__)
    module = inspect.getmodule(function)
    file = getattr(module, "__file__", None)
    if getattr(module, name, None) is not function:
        raise UserError(
            f"{name} is not a function at the top level of a module, so no other process can import it. "
            'Wrap it in one, as in "def predict(batch): ...".'
        )
    if not file or not file.endswith(".py") or not Path(file).is_file():
        raise UserError(
            f"{name} is in no .py file, as in a notebook's cell, so no other process can import it. "
            f'Save it with "%%writefile model.py", and pass "model.py:{name}".'
        )
    # A module of a package may import from its neighbours, which a file that is loaded alone cannot.
    spec = getattr(module, "__spec__", None)
    if spec and spec.parent:
        # The command knows a module by its dot.
        return f"{spec.name}:{name}" if "." in spec.name else f"{spec.name}.__init__:{name}"
    return f"{Path(file).resolve()}:{name}"
