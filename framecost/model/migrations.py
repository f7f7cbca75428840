"""Brings the model files of earlier releases to the present format, as they are opened."""

from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from framecost import labels
from framecost.model.laws import SHAPES
from framecost.model.laws.base import Law, NonlinearLaw
from framecost.model.mixes import Kind
from framecost.model.records import FORMAT
from framecost.model.results import Results
from framecost.model.run_statistics import hitch_overdispersion, share_on_cap, summarize_runs
from framecost.model.terms.standard import Alternative, Count, Intercept

Document = dict[str, Any]


def migrate(model: Document) -> Document:
    """A decoded model file of format 1, as one of the present format."""
    if model["format"] != 1:
        raise ValueError(f"there is no format {model['format']}")
    kinds = msgspec.convert(model["counts"], dict[str, Kind])
    for name, kind in model["counts"].items():
        # Format 1 knew this from the column's name.
        kind["censored_below"] = 6 if name.startswith("ActorCount/") else 0
    for name, channel in model["channels"].items():
        # It has no run statistics. Its sample of blocks gives a noisier estimate of them.
        measured = np.array(model["points"]["measured_ms"][name], float)
        formula = channel.pop("formula", None)
        runs = summarize_runs(
            measured,
            np.array(model["points"]["fitted_ms"][name], float),
            lengths=[capture["frames"] for capture in model["captures"]],
            still=not any(kind.moves for kind in kinds.values()),
            frames=model["frames"]["used"] if model["frames"].get("gameplay") else None,
            rank=len(formula["coefficients"]) - len(formula["blind"]) if formula else 0,
        )
        results = _convert_formula(formula, kinds) if formula else Results()
        channel["results"] = msgspec.to_builtins(replace(results, runs=runs))
        for segment in channel.get("stretches", []):
            segment["event"] = labels.redact(segment["event"])
        if cap := channel.get("cap"):
            cap["exact_share"] = share_on_cap(measured, cap["ms"])
    per_span = model["timeline"]["frames"].get("hitch", []) if model["timeline"] else []
    hitches = model["frames"].get("hitches", 0)
    model["frames"]["hitch_overdispersion"] = hitch_overdispersion(per_span, hitches)
    shown, private = labels.withhold(model["labels"])
    changed = {"format": FORMAT, "labels": model["labels"] | shown, "private_labels": list(private)}
    return model | changed


def _convert_formula(formula: Document, kinds: dict[str, Kind]) -> Results:
    counts = [
        Count(
            term["kind"],
            _convert_law(term["law"]),
            tuple(term["measured"]),
            [
                Alternative(_convert_law(r["law"]), r["coefficients"])
                for r in term.get("rivals", [])
            ],
        )
        for term in formula["terms"]
    ]
    fitted = {term.kind for term in counts}
    return Results(
        terms=[Intercept(), *counts],
        coefs=formula["coefficients"],
        cov_factor=formula["root"],
        null_space=formula["blind"],
        critical_value=formula["reach"],
        run_sd=formula["run_spread"],
        constants={n: k.typical for n, k in kinds.items() if n not in fitted and k.min == k.max},
    )


def _convert_law(saved: Document) -> Law:
    law = SHAPES[saved.get("name", "linear")]
    if isinstance(law, NonlinearLaw):
        return type(law)(saved["bend"], saved.get("loose", False))
    return law
