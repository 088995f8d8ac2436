"""From trial tables to fitted learners, mixed models and reports."""

import importlib

import lazy_loader

# The public names are listed in __init__.pyi, and each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# `power` is a function and also a folder. Python binds a folder's name on its first import alone.
importlib.import_module(".power", __name__)
del globals()["power"]
