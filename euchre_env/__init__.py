"""Euchre for reinforcement learning."""

import os as _os

import lazy_loader as _lazy_loader

from ._util.release import VERSION as _VERSION
from .envs import register_environments as _register_environments

__version__ = _VERSION

# The public names are listed in __init__.pyi. Each is imported on first use, so that
# `euchre --help` does not wait for numba.
__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)

# ONNX Runtime sends telemetry unless it finds this set when it starts. It is set here, and not where
# a model is loaded, because other libraries, such as torch's exporter, may start it first.
_os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
_register_environments()
