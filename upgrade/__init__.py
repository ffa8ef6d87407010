"""Rolling a release out to running control planes: CRD migration, etcd joins, readiness and order."""

from .crds.commands import migrate_crds
from .crds.settings import Migration
from .etcd.gateway import EtcdAccess
from .etcd.join import Join, join_etcd
from .planning import plan
from .waiting import wait

__all__ = ["EtcdAccess", "Join", "Migration", "join_etcd", "migrate_crds", "plan", "wait"]
