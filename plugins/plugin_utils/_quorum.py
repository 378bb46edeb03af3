"""The gate: may this server restart, join or leave, right now?"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from ._membership import EtcdMember, EtcdView
from ._problems import listed


@dataclass(frozen=True)
class Verdict:
    refusal: str = ""
    warning: str = ""


def members_of(views: Mapping[str, EtcdView]) -> tuple[EtcdMember, ...]:
    """The longest list among the healthy: with a change in flight, that errs on the safe side."""
    return max((view.members for view in views.values() if view.healthy), key=len, default=())


def _is_healthy(member: EtcdMember, views: Mapping[str, EtcdView]) -> bool:
    return member.address in views and views[member.address].healthy


def state_of(address: str, view: EtcdView) -> str:
    """In a word or two, by the member's own account."""
    if not view.healthy:
        return "unhealthy" if view.running else "down"
    if view.full:
        return "out of space"
    return "a learner" if any(member.learner and member.address == address for member in view.members) else "healthy"


def unaccounted(views: Mapping[str, EtcdView]) -> list[str]:
    """A sentence for each member that etcd lists, and that could not be asked."""
    absent = (member for member in members_of(views) if member.address not in views)
    return [f"etcd has a member {each.name or '-'} at {each.address}, which no host answers for." for each in absent]


def may_restart(address: str, views: Mapping[str, EtcdView]) -> Verdict:
    """`views` is by address, and lacks the servers that did not answer."""
    if address not in views:
        return Verdict("its own etcd could not be asked. Run again when the host answers.")
    if not views[address].running or not any(view.healthy for view in views.values()):
        return Verdict()
    voters = [member for member in members_of(views) if not member.learner]
    if not voters:
        return Verdict("etcd did not list its members. Run again.")
    if all(member.address != address for member in voters):
        return Verdict()
    if len(voters) < 3:
        return Verdict(warning=f"etcd has only {len(voters)} of the 3 voters that a restart without an outage needs.")
    down = [member.name for member in voters if member.address != address and not _is_healthy(member, views)]
    if len(voters) - 1 - len(down) > len(voters) // 2:
        return Verdict()
    return Verdict(f"without it etcd would lose its quorum, since {listed(down)} is not healthy. Repair that first.")


def may_leave(addresses: Collection[str], views: Mapping[str, EtcdView]) -> Verdict:
    """The dead go first, so if those that stay make a quorum of their own, there is one at every step."""
    voters = [member for member in members_of(views) if not member.learner]
    staying = [member for member in voters if member.address not in addresses]
    if not voters:
        return Verdict("no member of etcd that we can ask is healthy, so it cannot let one go. Repair it first.")
    if not staying:
        return Verdict("etcd would have no member left. Add another first.")
    down = [member.name or member.address for member in staying if not _is_healthy(member, views)]
    if len(staying) - len(down) > len(staying) // 2:
        return Verdict()
    return Verdict(
        f"etcd would lose its quorum, since {listed(down)} is not healthy, or not in the inventory. "
        "Repair that first, or name it in remove_nodes too."
    )


def may_join(newcomers: Collection[str], views: Mapping[str, EtcdView]) -> Verdict:
    """Members at the newcomers' own addresses are what an earlier try or a wiped disk left, and do not count."""
    if not any(view.healthy for view in views.values()):
        return Verdict("etcd has no quorum, so it cannot take a member. Repair the other servers first.")
    dead = [
        f"{member.name or 'a member that never started'} ({member.address})"
        for member in members_of(views)
        if member.address not in newcomers and (member.learner or not _is_healthy(member, views))
    ]
    if dead:
        return Verdict(
            f"etcd's member {listed(dead)} is dead, not yet a voter, or not in the inventory. "
            "Bring it back, or remove it with remove_nodes.yml, before another server joins."
        )
    return Verdict()
