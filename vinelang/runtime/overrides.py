"""Values for `param` that come as text from a command line."""

from dataclasses import dataclass

from vinelang.syntax import nodes
from vinelang.syntax.diagnostics import Source
from vinelang.syntax.parser import parse_expression


@dataclass(frozen=True)
class Setting:
    """The right side of `--set name=value`."""

    text: str

    def read_like(self, param: nodes.Let) -> nodes.Node | str:
        """A literal, list or call if it reads as one. Anything else is text, so paths need no quotes."""
        replaces_text = isinstance(param.value, nodes.Literal) and isinstance(param.value.value, str)
        if replaces_text and not (self.text.startswith(('"', "[")) or self.text == "none"):
            return self.text
        node = parse_expression(Source(self.text, f"--set {param.target}"))
        value = node.operand if isinstance(node, nodes.Unary) else node
        return node if node and isinstance(value, nodes.Literal | nodes.List | nodes.Call) else self.text
