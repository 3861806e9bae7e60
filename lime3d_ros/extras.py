"""Optional dependencies, and the pip extra that brings each."""

from importlib import import_module
from typing import Any

from .errors import MissingExtraError

_EXTRA_OF = {
    "distributed": "cluster",
    "matplotlib": "evaluate",
    "open3d": "open3d",
    "torch": "torch",
}


def require(module: str, purpose: str) -> Any:
    """Import a module, or say what needs it and which command adds it."""
    try:
        return import_module(module)
    except (ImportError, OSError) as error:
        package = module.partition(".")[0]
        spec = f".[{_EXTRA_OF[package]}]" if package in _EXTRA_OF else "."
        raise MissingExtraError(
            f"{purpose} needs {package} ({error}). "
            f"Add it with: pip install '{spec}' (in the lime3d_ros checkout)"
        ) from error
