"""A model beside its parent, on the same data."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from cabwatch.inference.lineage import BeforeAndAfter, worse_in


@dataclass(frozen=True)
class Comparison:
    parent: str
    counted: Literal["frames", "clips", "spans"]
    by_class: Mapping[str, BeforeAndAfter]
    wrong_alerts: tuple[int, int] | None
    """Before and after: false or misnamed alerts, or the clips that have one."""
    warning: str | None

    @classmethod
    def of(
        cls,
        parent: str,
        counted: Literal["frames", "clips", "spans"],
        by_class: Mapping[str, BeforeAndAfter],
        wrong_alerts: tuple[int, int] | None = None,
    ) -> Comparison:
        faults = (
            [f"is less often right on {', '.join(worse)}"] if (worse := worse_in(by_class)) else []
        )
        if wrong_alerts and wrong_alerts[1] > wrong_alerts[0]:
            faults.append("raises more wrong alerts")
        warning = f"Here it is worse than {parent}: it {', and '.join(faults)}." if faults else None
        return cls(parent, counted, by_class, wrong_alerts, warning)
