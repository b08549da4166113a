"""Two questions, two lists of passes: what would Hive read, and what must we read?"""

from __future__ import annotations

from functools import cached_property

from hivelet.config import Settings
from hivelet.optimizer.abilities import Abilities, Model, abilities_of_hive
from hivelet.optimizer.contradictions import without_unused_scans
from hivelet.optimizer.pushdown import Pushdown
from hivelet.optimizer.reducer_order import order_limited_groups
from hivelet.optimizer.trace import Arrival, Trace
from hivelet.plan.relations import Join, Relation
from hivelet.plan.walk import relations_in, scans_in

_MAX_ROUNDS = 4


class Optimized:
    """A plan as Hive would have it, and the trace that explains it.

    The trace starts as the pushdown's, which is all that `check` reads. Asking for `relation` replays Hive's
    cost-based rules, and amends the trace wherever they end up with other partitions. So to explain what a scan
    reads, take the scan from `relation` first.
    """

    def __init__(self, bound: Relation, abilities: Abilities) -> None:
        self.trace = Trace()
        self._bound, self._abilities = bound, abilities
        self._pushed = _settled(bound, abilities, self.trace)

    @cached_property
    def relation(self) -> Relation:
        pushed, model = self._pushed, self._abilities.model
        if model is Model.COST_BASED and _joins_partitions(self._bound):
            # Importing the replay would add to the start-up of every statement.
            from hivelet.optimizer.replay.corrections import corrected

            pushed = corrected(self._bound, pushed, self._abilities, self.trace)
        return without_unused_scans(pushed, under_filters=model is Model.CLASSIC)


def as_hive_would(relation: Relation, settings: Settings) -> Optimized:
    """With Hive's misses. It drives EXPLAIN, `plan`, `check` and the budgets."""
    return Optimized(relation, abilities_of_hive(relation, settings))


def for_execution(relation: Relation, settings: Settings) -> Relation:
    """It never reads more than Hive would."""
    if not settings.flag("hivelet.optimize"):
        return relation
    return without_unused_scans(_settled(order_limited_groups(relation), Abilities(), Trace()))


def _settled(relation: Relation, abilities: Abilities, trace: Trace) -> Relation:
    """What one round pushes into a join's input, or learns by making that join inner, the next can carry across."""
    pushed = Pushdown(abilities, trace).push(relation)
    if abilities.model is Model.CLASSIC or not _joins_partitions(relation):
        return pushed
    bound = {scan.identity: scan for scan in scans_in(relation)}
    for _ in range(1, _MAX_ROUNDS):
        again = Trace()
        pushed = Pushdown(abilities, again).push(pushed)
        known = {(scan.identity, predicate.current) for predicate, scan in trace.arrivals}
        written = {stop.predicate.written.span: stop.predicate for stop in trace.stops}
        written |= {predicate.written.span: predicate for predicate, _ in trace.arrivals}
        fresh = [
            (predicate, scan) for predicate, scan in again.arrivals if (scan.identity, predicate.current) not in known
        ]
        for predicate, scan in fresh:
            origin = written.get(predicate.written.span, predicate)
            trace.arrivals.append(Arrival(origin.implies(predicate.current), bound[scan.identity]))
        if not fresh:
            break
    return pushed


def _joins_partitions(relation: Relation) -> bool:
    has_join = any(isinstance(operator, Join) for operator in relations_in(relation))
    return has_join and any(scan.table.partition_keys for scan in scans_in(relation))
