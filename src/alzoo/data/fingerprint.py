"""Digests that change whenever a result could."""

import functools
import hashlib
import inspect
import json
from collections.abc import Mapping
from pathlib import Path
from types import FunctionType
from typing import Any

import monai
import numpy as np
import torch

import alzoo.imaging
import alzoo.transforms


def digest(*parts: Any) -> str:
    """Of plain data, arrays, networks and transforms: their settings, their weights and their classes' source."""
    return hashlib.sha256(json.dumps(_describe(parts, depth=12)).encode()).hexdigest()[:32]


@functools.cache
def preprocessing_code() -> str:
    """A digest of the code and template behind every preprocessing."""
    folders = [Path(package.__path__[0]) for package in (alzoo.imaging, alzoo.transforms)]
    files = sorted(path for folder in folders for pattern in ("*.py", "*.gz") for path in folder.rglob(pattern))
    return digest(monai.__version__, [_file_digest(path) for path in files])


def _describe(value: Any, depth: int) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, torch.Tensor):
        value = value.detach().cpu().numpy()
    if isinstance(value, np.ndarray | np.generic):
        return [value.shape, str(value.dtype), hashlib.sha256(value.tobytes()).hexdigest()]
    if depth == 0:
        return None
    if isinstance(value, Mapping):
        return [[str(key), _describe(value[key], depth - 1)] for key in sorted(value, key=str)]
    if isinstance(value, list | tuple):
        return [_describe(item, depth - 1) for item in value]
    if isinstance(value, torch.nn.Module):
        return [repr(value), _source(type(value)), _describe(value.state_dict(), 1)]
    if isinstance(value, functools.partial):
        return _describe([value.func, value.args, value.keywords], depth - 1)
    if inspect.ismethod(value):
        return _describe([value.__func__, value.__self__], depth - 1)
    if inspect.isfunction(value):
        return _describe([value.__code__, value.__defaults__, value.__kwdefaults__, _captured(value)], depth - 1)
    if inspect.iscode(value):
        return [value.co_code.hex(), value.co_names, _describe(value.co_consts, depth - 1)]
    if inspect.ismodule(value) or inspect.isroutine(value) or isinstance(value, np.ufunc):
        return [getattr(value, "__module__", None), value.__name__]
    if isinstance(value, set | frozenset):
        return sorted(map(str, value))
    if hasattr(value, "__dict__") and not inspect.isclass(value):
        return [type(value).__qualname__, _source(type(value)), _describe(vars(value), depth - 1)]
    return repr(value).partition(" at 0x")[0]


def _captured(function: FunctionType) -> dict[str, Any]:
    """The outer names that a function reads. A lambda in a config reads each ``@id`` from one dictionary of all."""
    found = inspect.getclosurevars(function)
    captured = {**found.nonlocals, **found.globals}
    references = captured.pop("__local_refs", {})
    return captured | {name: references[name] for name in function.__code__.co_consts if name in references}


def _source(kind: type) -> str | None:
    file = getattr(inspect.getmodule(kind), "__file__", None)
    return _file_digest(Path(file)) if file else None


@functools.cache
def _file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
