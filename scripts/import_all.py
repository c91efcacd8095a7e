"""Imports every module under a folder, and resolves the annotations that Pulumi reads when a program runs.

Usage: import_all.py DIR
"""

import importlib
import inspect
import sys
import typing
from pathlib import Path

import pulumi

# What pulumi.Input refers to by name. The runtime supplies the same.
PULUMI_NAMES = {"Output": pulumi.Output, "T": type(None)}


def check(name: str) -> None:
    for _, declared in inspect.getmembers(importlib.import_module(name), inspect.isclass):
        if declared.__module__ == name:
            for member in vars(declared).values():
                if isinstance(member, property):
                    typing.get_type_hints(member.fget, localns=PULUMI_NAMES)


def main(site: Path) -> None:
    sys.path.insert(0, str(site))
    files = sorted(site.rglob("*.py"))
    if not files:
        sys.exit(f"no Python module under {site}")
    for file in files:
        check(".".join(file.relative_to(site).with_suffix("").parts).removesuffix(".__init__"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
