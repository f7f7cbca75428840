"""Rules for the source that `lint-imports`, which checks the layers, does not cover."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import framecost

PACKAGE = Path(framecost.__file__).parent
TREES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): (
        ast.parse(path.read_text("utf-8"))
    )
    for path in sorted(PACKAGE.rglob("*.py"))
}


def nodes(kind, *packages):
    for module, tree in TREES.items():
        if not packages or [*module.split("."), ""][1] in packages:
            yield from ((module, node) for node in ast.walk(tree) if isinstance(node, kind))


def test_no_files_import_each_other():
    """Imports inside functions, and those only for type checking, count too."""
    imports = defaultdict(set)
    for module, node in nodes(ast.ImportFrom):
        names = (f"{node.module}.{alias.name}" for alias in node.names)
        imports[module] |= {name if name in TREES else node.module for name in names}
    for module, node in nodes(ast.Import):
        imports[module] |= {alias.name for alias in node.names}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("framecost.model.results") < order.index("framecost.model.cost_model")


@pytest.mark.parametrize(
    "package", ["budgets", "gate", "experiments", "reports", "api", "commands"]
)
def test_nothing_above_fitting_touches_coefficients(package):
    insides = {"coefs", "solution", "derivatives", "_rows", "_solution"}
    found = [
        (module, node.lineno)
        for module, node in nodes(ast.Attribute, package)
        if node.attr in insides
        or (
            node.attr in ("cov_factor", "null_space")
            and ast.unparse(node.value).endswith("results")
        )
    ]
    assert found == []


def test_engines_are_known_only_to_readers():
    packages = "regression", "frames", "fitting", "budgets", "gate", "experiments", "reports"
    texts = [(module, str(node.value)) for module, node in nodes(ast.Constant, *packages)]
    assert [module for module, text in texts if "Unreal" in text or "ActorCount" in text] == []


def test_no_class_name_means_two_things():
    homes = defaultdict(list)
    for module, node in nodes(ast.ClassDef):
        if not node.name.startswith("_"):
            homes[node.name].append(module)
    assert {name: modules for name, modules in homes.items() if len(modules) > 1} == {}
