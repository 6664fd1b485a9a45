"""What a sweep shows, in a sentence or two."""

from collections.abc import Iterator

from v2v.sweep import words
from v2v.sweep.figures import METRICS
from v2v.sweep.results import Means, Results

_MAX_SENTENCES = 2


def findings(results: Results) -> list[str]:
    if not results.metrics:
        return ["No run finished, so there is nothing to show."]
    if results.crossings:
        return list(_crossings(results))
    names = results.metrics
    if not results.sweep.terms.plots:
        leading = ("delivery_ratio", "delay_ms", "group_first_join_s", "group_delivered")
        names = [name for name in leading if name in names] or names
    return [_span(results, name) for name in names[:_MAX_SENTENCES]]


def _crossings(results: Results) -> Iterator[str]:
    threshold = results.sweep.terms.threshold
    assert threshold
    metric, level = METRICS[threshold.metric], words.level(results)
    crossed = [(one.at, words.label(v), one) for v, one in results.crossings if one.at is not None]
    crossed.sort(key=lambda found: found[0])
    others = [one for _, one in results.crossings if one.at is None]
    if crossed:
        ways = {one.outcome for _, _, one in crossed}
        verb = "crosses" if len(ways) > 1 else "falls to" if "falls" in ways else "rises to"
        (low, first, one), (high, last, _) = crossed[0], crossed[-1]
        if len(crossed) > 1:
            where = f"from {words.place(low)} ({first}) to {words.place(high)} ({last})"
            if any(c.has_interval and None in (c.low, c.high) for _, _, c in crossed):
                where += ", though a 95% interval runs off the grid"
        else:
            interval = f" (95% interval: {words.crossing(one)[1]})" * one.has_interval
            where = words.place(low) + f" with {first}" * bool(others) + interval
        yield f"{metric.title} {verb} {level} where {threshold.along} is {where}."
    if others:
        sides = {one.outcome for one in others}
        stays = (
            f"stays {sides.pop()}" if sides in ({"above"}, {"below"}) else "is not seen to cross"
        )
        lead = f"In {len(others):,} of {len(results.crossings):,} cases it" if crossed else ""
        doubt = ", though a 95% interval reaches that level" * any(one.doubtful for one in others)
        yield f"{lead or metric.title} {stays} {level} over the grid of {threshold.along}{doubt}."


def _span(results: Results, name: str) -> str:
    metric = METRICS[name]
    ranked = sorted(
        (point for point in results.means if name in point.estimates),
        key=lambda point: point.estimates[name].mean,
    )
    unit = " " * (metric.unit not in ("%", "")) + metric.unit
    how = f" ({words.basis(results, name)})" * metric.timed
    low, high = (words.mean(ranked[end], name) + unit for end in (0, -1))
    if low == high:
        return f"{metric.title}{how} is {low}{' at every point' * (len(ranked) > 1)}."
    first, last = (_where(results, ranked[end]) for end in (0, -1))
    text = f"{metric.title}{how} runs from {low} ({first}) to {high} ({last})"
    least, most = (ranked[end].estimates[name] for end in (0, -1))
    overlap = most.mean - least.mean < (least.margin or 0) + (most.margin or 0)
    return text + ", but their 95% intervals overlap" * overlap + "."


def _where(results: Results, point: Means) -> str:
    varied = [k for k in point.values if len({one.values[k] for one in results.means}) > 1]
    return words.named({key: point.values[key] for key in varied})
