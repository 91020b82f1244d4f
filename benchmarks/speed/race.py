"""One case, at its three sizes: through `Session`, through the command line, and by its peers."""

import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed.cases import CASES, Case
from benchmarks.speed.processes import Command, Peers, Timing, run_command, run_timed

_CONTENDER = 2.5  # a peer this much slower than the fastest at the usual size is not run at the large one


class Rival(NamedTuple):
    """The fastest peer at one size. `loss` is ours over theirs."""

    name: str
    speed_up: float
    is_lower_bound: bool
    loss: float | None


@dataclass
class Race:
    case: Case
    session: list[Timing]
    commands: list[Command] = field(default_factory=list)
    rivals: list[Rival] = field(default_factory=list)

    @property
    def margin(self) -> float:
        """The worse speed-up at the usual and the large size, over the target. Below 1 is a miss."""
        return min((each.speed_up for each in self.rivals[1:]), default=float("inf")) / self.case.target


def run_race(group: str, case: Case, folders: list[Path], peers: Peers | None, with_commands: bool) -> Race:
    ours = [sys.executable, "-m", "benchmarks.speed.ours", group, CASES[group].index(case)]
    race = Race(case, run_timed(ours, folders))
    if with_commands:
        current = "data" if "data =" in case.input.prelude else ""
        script = "\n".join([case.input.prelude, case.before, current, case.script])
        race.commands = [run_command("run", "-", folder=folder, script=script) for folder in folders]
    if peers and (timings := _peer_timings(case, folders, peers)):
        for size, folder in enumerate(folders[: max(map(len, timings.values()))]):
            name = min((name for name in timings if size < len(timings[name])), key=lambda name: timings[name][size][0])
            mine, theirs = race.session[size], timings[name][size]
            is_judged = case.answer is not None and theirs.answer is not None
            loss = case.loss(folder, mine.answer) / case.loss(folder, theirs.answer) if is_judged else None
            race.rivals.append(Rival(name, theirs.seconds / mine.seconds, theirs.answer is None, loss))
    return race


def _peer_timings(case: Case, folders: list[Path], peers: Peers) -> dict[str, list[Timing]]:
    """For each peer, its timings at the first sizes, as far as it got."""
    small, usual, large = folders
    timings = {peer: _try_peer(peers, peer, [small, usual], case.patience) for peer in case.peers.split()}
    leader = None
    for peer in sorted(filter(timings.get, timings), key=lambda peer: timings[peer][1].seconds):
        if leader is None or timings[peer][1].seconds <= _CONTENDER * leader:
            timings[peer] += _try_peer(peers, peer, [small, large], case.patience)[1:]
        if leader is None and len(timings[peer]) == len(folders):
            leader = timings[peer][1].seconds
    return timings


def _try_peer(peers: Peers, peer: str, folders: list[Path], patience: float) -> list[Timing]:
    try:
        if not (command := peers.command(peer)):
            raise RuntimeError("it is not installed")
        return run_timed(command, folders, patience)
    except RuntimeError as error:
        print(f"{peer} is skipped on {folders[-1].name}: {str(error).strip().splitlines()[-1]}", file=sys.stderr)
        return []
