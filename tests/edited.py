"""Models with a finding put in, to test what is made of it apart from how it is found."""

from msgspec.structs import replace

from framecost.findings import Finding


def with_finding(model, code, channel):
    finding = Finding(code, f"The fit says {code}.", channel=channel)
    return replace(model, findings=[*model.findings, finding])


def smoothed(model):
    channels = {name: replace(channel, tail=None) for name, channel in model.channels.items()}
    return with_finding(replace(model, channels=channels), "smoothed", model.time)
