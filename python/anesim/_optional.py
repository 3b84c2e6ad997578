"""Packages that anesim can use and does not need."""

import importlib
import sys
from types import ModuleType

_EXTRAS = {
    "distributed": "dask",
    "optuna": "optuna",
    "pandas": "pandas",
    "onnxscript": "torch",
    "huggingface_hub": "hub",
    "tokenizers": "hub",
}


def require(package: str) -> ModuleType:
    """Import a package, or name the extra that installs it."""
    try:
        return importlib.import_module(package)
    except ImportError as error:
        raise ImportError(
            f"this needs {package}; install anesim with the extra [{_EXTRAS[package]}]"
        ) from error


def is_instance(value: object, module: str, kind: str) -> bool:
    """Like `isinstance`, but imports nothing: whoever made such a value has done so."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, getattr(loaded, kind))


def is_sparse(value: object) -> bool:
    """Whether the value is one of SciPy's sparse arrays or matrices."""
    return any(is_instance(value, "scipy.sparse", kind) for kind in ("sparray", "spmatrix"))
