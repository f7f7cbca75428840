"""Checks what the user asked of the fit against the kinds that there are."""

from collections.abc import Collection
from math import isfinite

from msgspec.structs import replace

from framecost.config.fitting import Fitting
from framecost.errors import FramecostError, nearest
from framecost.model.laws import SHAPES
from framecost.model.laws.standard import Exp, Linear
from framecost.model.mixes import Kind
from framecost.names import OVERHEAD, find


def check_options(fitting: Fitting, kinds: dict[str, Kind]) -> Fitting:
    """The same options, with each name spelled as its column is."""
    if OVERHEAD in kinds:
        raise FramecostError(f"a count is called '{OVERHEAD}', as the fixed time is. Rename it.")
    shape = {_find(kind, kinds, "shape"): law.casefold() for kind, law in fitting.shape.items()}
    pin = {_find(name, [*kinds, OVERHEAD], "pin"): ms for name, ms in fitting.pin.items()}
    equal = tuple(tuple(_find(n, kinds, "equal") for n in group) for group in fitting.equal)
    for kind, law in shape.items():
        if law not in SHAPES:
            raise FramecostError(f"'{law}' is not a shape. {nearest(law, SHAPES)}")
        if kinds[kind].min == kinds[kind].max:
            raise FramecostError(f"{kind} never changes, so it has no shape. Drop --shape {kind}.")
        tied = (kind in pin and not isinstance(SHAPES[law], Exp)) or any(
            kind in group for group in equal
        )
        if tied and SHAPES[law] != Linear():
            raise FramecostError(f"a {law} curve has no one cost for {kind} to pin or to share.")
    for name, ms in pin.items():
        if not isfinite(ms):
            raise FramecostError(f"--pin {name}={ms} is not a time in ms.")
    for group in equal:
        if len(set(group)) < 2 or len({pin[name] for name in group if name in pin}) > 1:
            raise FramecostError(
                f"--equal {','.join(group)} needs two or more kinds that are not pinned apart, "
                "as in --equal wolves,bears."
            )
    return replace(fitting, shape=shape, pin=pin, equal=equal)


def _find(name: str, known: Collection[str], option: str) -> str:
    if (found := find(name, known)) is not None:
        return found
    raise FramecostError(f"--{option}: there is no count '{name}'. {nearest(name, known)}")
