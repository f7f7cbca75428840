"""Terms: the additive parts of a channel's time."""

from functools import reduce
from operator import or_
from pkgutil import resolve_name
from typing import TYPE_CHECKING, TypeAlias

from framecost.model.terms.base import Term

# The terms of a steady scene. The intercept comes first.
_REGISTRY = (
    "standard:Intercept",
    "standard:Count",
    "product:Product",
    "ramp:Ramp",
    "assets:AssetLoad",
    "assets:FirstCopy",
    "assets:Skew",
)

TERMS: list[type[Term]] = [resolve_name(f"{__name__}.{entry}") for entry in _REGISTRY]

if TYPE_CHECKING:
    AnyTerm: TypeAlias = Term
else:
    AnyTerm = reduce(or_, TERMS)  # The union by which a saved term is decoded.
