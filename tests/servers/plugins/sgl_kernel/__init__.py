"""Stands in for SGLang's compiled kernels, which it imports even when it runs on a CPU.

Every submodule and every name exists. Calling one raises an error, so no result can come from here.
"""

import sys
from collections.abc import Callable
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import NoReturn


def __getattr__(name: str) -> Callable[..., NoReturn]:
    if name.startswith("__"):
        raise AttributeError(name)

    def missing_kernel(*arguments: object, **options: object) -> NoReturn:
        raise NotImplementedError(f"sgl_kernel.{name} is not installed")

    return missing_kernel


class Submodules(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        # SGLang computes with the scalar types on import, and has its own if they are absent.
        if not name.startswith("sgl_kernel.") or name.endswith(".scalar_type"):
            return None
        return ModuleSpec(name, self, is_package=True)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = __getattr__


sys.meta_path.append(Submodules())
