"""Prints how a call fails, for FileCheck."""

from collections.abc import Callable
from typing import Any


def refused(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> None:
    try:
        function(*arguments, **keywords)
    except Exception as error:
        print(f"{type(error).__name__}: {error}")
    else:
        raise SystemExit(f"{function.__name__} accepted {arguments} and {keywords}")
