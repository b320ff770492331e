"""Guess at which of this machine's addresses the other devices on its network can reach it."""

import socket
from ipaddress import ip_address
from pathlib import Path

import psutil

_ROUTES = Path("/proc/net/route")  # Linux only; elsewhere the adapters' names decide
_VIRTUAL = (
    *("br-", "bridge", "docker", "lxc", "lxd", "podman", "veth", "virbr"),
    *("vboxnet", "virtualbox", "vmnet", "vmware"),
    *("tailscale", "tap", "tun", "utun", "wg", "zt"),
)


def _default_route_metrics() -> dict[str, int]:
    """The adapters that have a default route. The system uses the one with the lowest metric."""
    try:
        rows = [line.split() for line in _ROUTES.read_text().splitlines()[1:]]
    except OSError:
        return {}
    return {
        adapter: int(metric)
        for adapter, destination, _, _, _, _, metric, mask, *_ in rows
        if destination == mask == "00000000"
    }


def best_own_address(with_ipv6: bool) -> str | None:
    """None if the machine is on no network. Only the system's own tables are read."""
    families = (socket.AF_INET, socket.AF_INET6) if with_ipv6 else (socket.AF_INET,)
    running = {adapter for adapter, state in psutil.net_if_stats().items() if state.isup}
    metrics = _default_route_metrics()
    ranked = []
    for adapter, entries in psutil.net_if_addrs().items():
        addresses = [ip_address(each.address) for each in entries if each.family in families]
        for address in addresses:
            if adapter in running and not (address.is_loopback or address.is_link_local):
                is_virtual = adapter.lower().startswith(_VIRTUAL)
                rank = is_virtual, metrics.get(adapter, float("inf")), address.version
                ranked.append((rank, str(address)))
    return min(ranked, key=lambda each: each[0])[1] if ranked else None
