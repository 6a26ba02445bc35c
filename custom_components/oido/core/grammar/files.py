"""Reads YAML as people save it."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from .result import GrammarError, quoted

MAX_BYTES = 4 << 20
MAX_VALUES = 1_000_000
MAX_DEPTH = 200
_SWITCHES = ("wildcard", "digits", "words", "slot", "ignore_whitespace")
# libyaml is six times as fast, and takes the stray tabs that PyYAML's own parser refuses.
_Parser: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# Slips that are hard to see, and that the parser doesn't name.
_CURES = {
    rb"(?m)^ *\t": "indent with spaces, not tabs",
    rb"(?m)(^ *|[-:])\xc2\xa0": "replace its no-break spaces with ordinary ones",
    rb"(?m)^```": "remove the lines that begin with ```",
}


class _Loader(_Parser):  # type: ignore[misc]
    """Leaves `on`, `No` and `101` as the words that they are, but for hassil's own switches."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012

    def construct_document(self, node: yaml.Node) -> Any:
        @cache
        def values(node: yaml.Node) -> int:
            if isinstance(node, yaml.MappingNode):
                return sum(values(part) for pair in node.value for part in pair)
            return 1 + sum(map(values, node.value if isinstance(node, yaml.SequenceNode) else ()))

        if values(node) > MAX_VALUES:
            raise yaml.MarkedYAMLError(problem=f"it expands to more than {MAX_VALUES:,} values")
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping: dict[Any, Any] = super().construct_mapping(node, deep)
        for key in _SWITCHES:
            if isinstance(value := mapping.get(key), str):
                mapping[key] = self.bool_values.get(value.lower(), value)
        return mapping


class _StrictLoader(_Loader):
    """Refuses a repeated key. After a forgotten dash, one item would replace the one before it."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if (text := str(key.value)) in seen:
                problem = f"the key {quoted(text)} is repeated"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(text)
        return super().construct_mapping(node, deep)


_Loader.add_implicit_resolver("tag:yaml.org,2002:merge", re.compile("<<$"), ["<"])
_Loader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile("(~|null|)$"), ["~", "n", ""])


def _load(data: bytes, strict: bool) -> Any:
    # libyaml's nodes are built by recursion in C, which nothing stops from overrunning the stack.
    depth = 0
    for event in yaml.parse(data, _Parser):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise RecursionError
    return yaml.load(data, _StrictLoader if strict else _Loader)


def read_yaml(path: Path, strict: bool = True) -> Any:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) <= MAX_BYTES:
            return _load(data, strict)
        cause = f"larger than the {MAX_BYTES >> 20} MB that a YAML file may be"
    except OSError as error:
        cause = error.strerror or str(error)
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        cures = (cure for slip, cure in _CURES.items() if re.search(slip, data))
        cause = "; ".join([f"not valid YAML{line}: {error.problem}", *cures])
    except yaml.YAMLError:
        cause = "not text in UTF-8; if it is YAML, save it in that encoding"
    except RecursionError:
        cause = "nested too deeply"
    except ValueError as error:
        cause = f"not valid YAML: {error}"
    raise GrammarError(cause, str(path))


def read_sentences(path: Path) -> dict[str, Any]:
    """A file of custom sentences, for `compile_grammar`, which checks the rest."""
    document = read_yaml(path, strict=False)  # as Home Assistant reads it
    if not isinstance(document, dict):
        raise GrammarError("not a file of sentences: it has no `intents:`", str(path))
    return document
