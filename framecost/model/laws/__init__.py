"""Growth laws: how the time that a kind adds depends on its count."""

from functools import reduce
from operator import or_
from pkgutil import resolve_name
from typing import TYPE_CHECKING, TypeAlias

from framecost.model.laws.base import Law

_REGISTRY = (
    "standard:Linear",
    "standard:Square",
    "standard:NLogN",
    "standard:Quadratic",
    "standard:Blowup",
    "standard:Knee",
    "standard:Power",
    "standard:Saturating",
    "standard:Step",
    "standard:Exp",
    "standard:Polynomial",
)

LAWS: list[type[Law]] = [resolve_name(f"{__name__}.{entry}") for entry in _REGISTRY]
SHAPES = {name: law for family in LAWS for name, law in family.shapes().items()}
"""Every law, by its name in `--shape`."""

if TYPE_CHECKING:
    AnyLaw: TypeAlias = Law
else:
    AnyLaw = reduce(or_, LAWS)  # The union by which a saved law is decoded.
