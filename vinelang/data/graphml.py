"""A graph to a GraphML file, as Cytoscape and networkx read it."""

import re
from collections.abc import Mapping
from typing import Any, BinaryIO

import pandas as pd

# XML cannot hold these characters, even escaped.
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_graphml(nodes: pd.DataFrame, edges: pd.DataFrame, stream: BinaryIO) -> None:
    """`nodes` is indexed by name. `edges` has the columns first and second. Other columns become attributes."""
    import networkx as nx

    graph = nx.Graph()
    # Cytoscape labels a node by its attribute `name`.
    nodes = nodes.rename(columns={"name": "full name"}).assign(name=nodes.index.map(str))
    graph.add_nodes_from((_text(row["name"]), _attributes(row)) for row in nodes.to_dict("records"))
    graph.add_edges_from(
        (_text(row.pop("first")), _text(row.pop("second")), _attributes(row)) for row in edges.to_dict("records")
    )
    nx.write_graphml_xml(graph, stream, infer_numeric_types=True)


def _text(value: object) -> str:
    return _NOT_XML.sub(lambda found: ascii(found.group())[1:-1], str(value))


def _attributes(row: Mapping[Any, Any]) -> dict[str, Any]:
    return {
        _text(key): value if isinstance(value, int | float) else _text(value)
        for key, value in row.items()
        if not pd.isna(value)
    }
