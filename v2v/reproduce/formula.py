"""Arithmetic on named values, such as `ecdsa-p256.verify / hash-chain.verify`.

Names hold hyphens, so an operator has a space on each side.
"""

import ast
import dataclasses
import math
import operator
import re
from collections.abc import Callable

from v2v.reproduce.values import MEASURED, MODELLED, Value, combine

MAX_LENGTH = 400
_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_ADVICE = "write a number, or arithmetic with spaces round + - * /, such as a / (b + 2)."


class Formula:
    def __init__(self, text: str) -> None:
        """Raises ValueError."""
        self.text = " ".join(text.lower().split())
        if len(self.text) > MAX_LENGTH:
            raise ValueError(f"over {MAX_LENGTH} characters. Shorten it.")
        self._words: list[str] = []
        python = re.sub(r"[^\s()]+", self._placeholder, self.text)
        try:
            self._tree = ast.parse(python, mode="eval").body
        except (SyntaxError, MemoryError):
            raise ValueError(_ADVICE) from None
        allowed = (ast.BinOp, ast.Name, ast.Load, *_OPERATORS)
        if not all(isinstance(node, allowed) for node in ast.walk(self._tree)):
            raise ValueError(_ADVICE)
        self.names = [word for word in self._words if number(word) is None]

    def _placeholder(self, word: re.Match[str]) -> str:
        if word[0] in ("+", "-", "*", "/"):
            return word[0]
        self._words.append(word[0])
        return f"_{len(self._words) - 1}"

    def evaluate(self, look_up: Callable[[str], Value]) -> Value:
        """Arithmetic on numbers alone is modelled. Raises ZeroDivisionError."""

        def walk(node: ast.expr) -> Value:
            if isinstance(node, ast.BinOp):
                return combine(_OPERATORS[type(node.op)], walk(node.left), walk(node.right))
            assert isinstance(node, ast.Name)
            word = self._words[int(node.id[1:])]
            given = number(word)
            return look_up(word) if given is None else Value(given, MEASURED)

        value = walk(self._tree)
        return value if self.names else dataclasses.replace(value, basis=MODELLED)


def number(word: str) -> float | None:
    try:
        found = float(word)
    except ValueError:
        return None
    return found if math.isfinite(found) else None
