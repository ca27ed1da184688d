"""Gives moto the calls that it lacks. The sandbox and the tests both use it."""

from . import (
    balancers,
    buckets,
    caches,
    cdns,
    databases,
    ecs,
    ecs_scaling,
    file_systems,
    pools,
    prices,
    vitals,
)


def install() -> None:
    for gap in (balancers, buckets, caches, cdns, databases, file_systems, pools, prices, vitals):
        gap.install()
    ecs.install()
    ecs_scaling.install()
