"""Gives moto the calls that it lacks for pools, caches and databases. The sandbox and the tests both use it."""

from . import balancers, caches, databases, pools


def install() -> None:
    balancers.install()
    caches.install()
    databases.install()
    pools.install()
