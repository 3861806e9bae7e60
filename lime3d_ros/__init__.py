"""LIME-3D explanations for LiDAR classifiers."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .clouds.files import read_cloud as read_cloud
    from .errors import Lime3dError as Lime3dError
    from .evaluation.comparison import evaluate as evaluate
    from .methods.explanation import Explanation as Explanation
    from .model.loading import load_model as load_model
    from .model.model import Model as Model
    from .model.wrapping import wrap_model as wrap_model
    from .pipeline.explaining import explain as explain
    from .pipeline.explaining import explain_classes as explain_classes

__version__ = "0.2.0"

# A checkout or a pip install has no generated `msg`; this finds the one that colcon built.
__path__ = extend_path(__path__, __name__)

# Imported on first use, so that `lime3d --help` and the nodes' thread caps come before numpy.
_HOMES = {
    "Explanation": "methods.explanation",
    "Lime3dError": "errors",
    "Model": "model.model",
    "evaluate": "evaluation.comparison",
    "explain": "pipeline.explaining",
    "explain_classes": "pipeline.explaining",
    "load_model": "model.loading",
    "read_cloud": "clouds.files",
    "wrap_model": "model.wrapping",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
