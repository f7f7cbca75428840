"""Reads a config's YAML. A key that is given twice is an error, where PyYAML keeps the last."""

from pathlib import Path
from typing import Any

import yaml

from framecost.errors import at


class _Loader(yaml.SafeLoader):
    """Keeps every scalar as the text that was typed, so that `no` and `1.10` stay names."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"'{key.value}' is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


for _tag in ("int", "float", "bool", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def read_mapping(path: Path) -> dict[str, Any]:
    """The file's top-level keys and their values."""
    try:
        document = yaml.load(path.read_bytes(), _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        cause = f"is not valid YAML: {error.problem}. Check the indentation (spaces, no tabs)."
        raise at(str(path), cause, line) from error
    except (yaml.YAMLError, RecursionError) as error:
        raise at(str(path), "is not readable YAML text. Save it as UTF-8.") from error
    if not isinstance(document, dict | None):
        raise at(str(path), "should hold one 'key: value' on each line, such as 'time: ms'.")
    return document or {}
