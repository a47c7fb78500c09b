"""What was measured, beside its peers and its goal."""

from dataclasses import dataclass, field

SLURM, SPOOLER, BARE = "Slurm", "task-spooler", "bare spawn"


@dataclass(frozen=True)
class Goal:
    """A bound on Drover's figure, or with `of` on its ratio to that peer's."""

    bound: float
    at_least: bool = False
    of: str | None = None


@dataclass
class Figure:
    name: str
    size: str
    unit: str
    drover: float
    goal: Goal | None = None
    peers: dict[str, float] = field(default_factory=dict)

    def verdict(self) -> str:
        if not (goal := self.goal):
            return ""
        unit = f"times {goal.of}'s" if goal.of else self.unit
        words = f"{'at least' if goal.at_least else 'at most'} {goal.bound:,g} {unit}"
        if goal.of and goal.of not in self.peers:
            return f"not judged: {words}"
        value = self.drover / self.peers[goal.of] if goal.of else self.drover
        is_met = value >= goal.bound if goal.at_least else value <= goal.bound
        return f"{'met' if is_met else 'NOT MET'}: {words}"

    def show(self, with_goal: bool) -> None:
        print(f"\n{self.name}: {self.size}")
        verdict = self.verdict() if with_goal else ""
        print(f"  {'Drover':14}{amount(self.drover):>10} {self.unit:12}{verdict}")
        for peer, value in self.peers.items():
            ratio = f"Drover's is {self.drover / value:.3g} times this"
            print(f"  {peer:14}{amount(value):>10} {self.unit:12}{ratio}")


def amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def show_growth(scales: list[float], rounds: list[list[Figure]]) -> None:
    print("\nDrover at each scale, and the last over the first. A rate should hold, and a time or")
    print("a size grow no faster than the scale.")
    print(f"  {'':56}" + "".join(f"{scale:10g}" for scale in scales))
    for figures in zip(*rounds, strict=True):
        first, last = figures[0], figures[-1]
        values = "".join(f"{amount(each.drover):>10}" for each in figures)
        growth = f"{last.drover / first.drover:8.2f}" if first.drover else ""
        print(f"  {first.name:56}{values} {first.unit:12}{growth}")
