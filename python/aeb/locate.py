"""Finds the command."""

import functools
import json
import os
import shutil
import subprocess
from importlib import metadata
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from aeb.errors import AebError, UserError

ENTRY = Path("dist/client/bin.js")
READY = Path("scripts/ready.mjs")


def find_command() -> list[str]:
    """What AEB_COMMAND names, else `aeb` on the PATH, else the checkout that this package came from."""
    if setting := os.environ.get("AEB_COMMAND"):
        path = Path(setting).expanduser()
        if (path / READY).is_file():
            return _of_checkout(path.resolve())
        if path.suffix == ".js" and path.is_file():
            return [_node(), str(path.resolve())]
        if program := shutil.which(path):
            return [program]
        raise UserError(f'AEB_COMMAND is "{setting}", which is neither a program nor a checkout of aeb. Correct it.')
    if program := shutil.which("aeb"):
        return [program]
    for checkout in _origins():
        if (checkout / READY).is_file():
            return _of_checkout(checkout)
    raise UserError(
        'There is no "aeb" on the PATH, and the checkout that this package was installed from is gone. '
        "Install the command, or set AEB_COMMAND to it or to a checkout."
    )


def _origins() -> list[Path]:
    origins = [Path(__file__).resolve().parent.parent.parent]
    try:
        # pip records the folder that it installed from (PEP 610).
        record = metadata.distribution("aeb").read_text("direct_url.json")
    except metadata.PackageNotFoundError:
        return origins
    url = urlparse(json.loads(record or "{}").get("url", ""))
    return [*origins, Path(url2pathname(url.path)).parent] if url.scheme == "file" else origins


def _node() -> str:
    if node := shutil.which("node"):
        return node
    raise UserError('aeb runs on Node.js, and there is no "node" on the PATH. Install Node.js 20.20 or later.')


@functools.cache
def _of_checkout(checkout: Path) -> list[str]:
    """Builds it if it is out of date, as `npm run client` does."""
    ready = subprocess.run([_node(), checkout / READY], stdin=subprocess.DEVNULL, check=False)
    if ready.returncode != 0:
        raise AebError(f'The checkout {checkout} does not build. "npm run build" there says why.')
    return [_node(), str(checkout / ENTRY)]
