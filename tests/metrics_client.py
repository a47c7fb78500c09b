"""Reads a workload's charts. A keyword in lower case, such as gpu="0", picks lines by a label."""

from harness import wait_until

LABELS = ("gpu", "pod", "quantile", "le")


def read(workload, *types, **query):
    """The route's reply, with as many samples as are stored unless `numberOfSamples` is given."""
    return workload.get("metrics", **{"metricType": types, "numberOfSamples": 1000, **query})


def lines(workload, metric_type, **options):
    """The measurements of one type that have the labels among `options`. The rest is the query."""
    labels = {name: str(options.pop(name)) for name in LABELS if name in options}
    found = read(workload, metric_type, **options)["measurements"]
    return [line for line in found if labels.items() <= line["labels"].items()]


def values(workload, metric_type, **options):
    """The numbers of the one such line, oldest first; none if there is no such line."""
    found = lines(workload, metric_type, **options)
    assert len(found) <= 1, f"several lines match: {[line['labels'] for line in found]}"
    return [point["value"] for line in found for point in line["values"]]


def latest(workload, metric_type, **options):
    """Its last number, or None. Of a type that ends in _TOTAL, it is the count of the range."""
    return (values(workload, metric_type, **options) or [None])[-1]


def histogram(workload, metric_type, **query):
    """How many took no longer than each bound, the last of which is infinity."""
    found = lines(workload, metric_type, **query)
    return {float(line["labels"]["le"]): line["values"][0]["value"] for line in found}


def why_not(workload, metric_type, **query):
    """Why the chart with that type is not available; None if it is."""
    (chart,) = read(workload, metric_type, **query)["charts"]
    return None if chart["available"] else chart["reason"]


def views(workload):
    """The names of those that apply."""
    return [view["name"] for view in read(workload, "POD_COUNT")["views"] if view["applies"]]


def wait_for_values(workload, metric_type, accept=bool, **options):
    """The line's numbers, once `accept` takes the list of them. It is never given an empty one."""

    def accepted():
        found = values(workload, metric_type, **options)
        return found if found and accept(found) else None

    def seen():
        query = {name: value for name, value in options.items() if name not in LABELS}
        found = values(workload, metric_type, **options)
        return f"{metric_type} in {found[-20:] or why_not(workload, metric_type, **query)}"

    return wait_until(accepted, seen)
