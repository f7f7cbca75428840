"""Checks what the user asked of the fit against the kinds that there are."""

from collections.abc import Collection
from math import isfinite

from msgspec.structs import replace

from framecost.config.fitting import Fitting
from framecost.errors import FramecostError, nearest
from framecost.names import OVERHEAD
from framecost.regression.laws import KNOWN, NAMED


def checked(fitting: Fitting, ranges: dict[str, tuple[float, float]]) -> Fitting:
    """The same wishes, with each name spelled as its column is."""
    if OVERHEAD in ranges:
        raise FramecostError(f"a count is called '{OVERHEAD}', as the fixed time is. Rename it.")
    shape = {_spelled(kind, ranges, "shape"): law.casefold() for kind, law in fitting.shape.items()}
    pin = {_spelled(name, [*ranges, OVERHEAD], "pin"): ms for name, ms in fitting.pin.items()}
    equal = tuple(tuple(_spelled(n, ranges, "equal") for n in group) for group in fitting.equal)
    for kind, law in shape.items():
        if law not in KNOWN:
            raise FramecostError(f"'{law}' is not a shape. {nearest(law, [*NAMED, 'poly4'])}")
        if ranges[kind][0] == ranges[kind][1]:
            raise FramecostError(f"{kind} never changes, so it has no shape. Drop --shape {kind}.")
        tied = (kind in pin and law != "exp") or any(kind in group for group in equal)
        if tied and law != "linear":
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
    shape = {kind: "linear" if law == "poly1" else law for kind, law in shape.items()}
    return replace(fitting, shape=shape, pin=pin, equal=equal)


def _spelled(name: str, known: Collection[str], option: str) -> str:
    for candidate in known:
        if candidate.casefold() == name.strip().casefold():
            return candidate
    raise FramecostError(f"--{option}: there is no count '{name}'. {nearest(name, known)}")
