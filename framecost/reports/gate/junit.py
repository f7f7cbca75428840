"""A comparison as JUnit XML: one test case for the verdict, and one for each thing tested."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from framecost.gate.results import Comparison
from framecost.gate.wording import value
from framecost.reports.escaping import printable
from framecost.reports.gate import text


def comparison_junit(result: Comparison) -> bytes:
    """What fails the build is a failure. An unsure verdict is an error, so it never shows green."""
    suites = Element("testsuites", name="framecost")
    labels = result.new.labels
    name = ".".join(["framecost", *(labels[key] for key in ("test", "platform") if key in labels)])
    suite = SubElement(suites, "testsuite", name=printable(name))

    def add(group: str, title: str, outcome: str | None, lines: list[str]) -> None:
        place = printable(f"{name}.{group}".rstrip("."))
        case = SubElement(suite, "testcase", classname=place, name=printable(title), time="0")
        body = "\n".join(map(printable, lines))
        if outcome:
            SubElement(case, outcome, message=printable(lines[0])).text = body
        else:
            SubElement(case, "system-out").text = body

    def outcome_of(status: str) -> str | None:
        if status == "rose":
            return "failure" if result.verdict == "regressed" else "skipped"
        return "skipped" if status == "unknown" else None

    notes = [finding.message for finding in text.other_findings(result)]
    overall = {"pass": None, "regressed": "failure", "unsure": "error"}[result.verdict]
    add("", "verdict", overall, [*result.reasons, text.builds_compared(result), *notes])
    for channel, thread in result.channels.items():
        for cost in [*thread.costs, *thread.assets]:
            _, _, base, new, change, *_ = text.cost_cells(thread, cost)
            line = f"{cost.name} at the reference load: {base} to {new}, {change}"
            add(channel, cost.name, outcome_of(cost.status), [line])
    for measure in result.measures:
        line = f"{measure.name}: {value(measure, measure.base)} to {value(measure, measure.new)}"
        add(measure.channel or "", measure.name, outcome_of(measure.status), [line])
    for element in (suites, suite):
        element.set("tests", str(len(suite)))
        for total, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
            element.set(total, str(len(suite.findall(f"testcase/{tag}"))))
    indent(suites)
    return tostring(suites, "utf-8", xml_declaration=True) + b"\n"
