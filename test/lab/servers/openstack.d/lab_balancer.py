"""An Octavia provider that moves no traffic, and reports each change as done a moment later."""
import threading
import time
from pathlib import Path

from octavia.api.drivers.driver_agent.driver_updater import DriverUpdater
from octavia.api.drivers.noop_driver.driver import NoopProviderDriver
from octavia.db import api, models
from octavia_lib.api.drivers import exceptions
from oslo_config import cfg

DELAY_SECONDS = 0.3
# Children first, so that a load balancer is the last to be free again.
TABLES = {"members": models.Member, "pools": models.Pool, "listeners": models.Listener,
          "loadbalancers": models.LoadBalancer}


def folder():
    return Path(cfg.CONF.oslo_concurrency.lock_path).parent


def failing():
    return [file.name for file in (folder() / "failing").iterdir()]


def balancer_of(kind, row):
    if kind == "loadbalancers":
        return row.id
    return (row.pool if kind == "members" else row).load_balancer_id


def end_of(kind, row):
    if row.provisioning_status == "PENDING_DELETE":
        return "DELETED"
    fails = row.provisioning_status == "PENDING_CREATE" and any(part in (row.name or "") for part in failing())
    return "ERROR" if fails else "ACTIVE"


def is_pending(balancer_id):
    with api.get_session() as session:
        row = session.get(models.LoadBalancer, balancer_id)
        return row is not None and row.provisioning_status.startswith("PENDING")


def finish(balancer_id):
    # A provider is called before the change is committed.
    while not is_pending(balancer_id) or (folder() / "hold").exists():
        time.sleep(DELAY_SECONDS)
    with api.get_session() as session:
        report = {kind: [{"id": row.id, "provisioning_status": end_of(kind, row)}
                         for row in session.query(table).filter(table.provisioning_status.like("PENDING%"))
                         if balancer_of(kind, row) == balancer_id]
                  for kind, table in TABLES.items()}
    DriverUpdater().update_loadbalancer_status(report)


def finish_soon(balancer_id):
    timer = threading.Timer(DELAY_SECONDS, finish, [balancer_id])
    timer.daemon = True
    timer.start()


class LabDriver(NoopProviderDriver):
    def create_vip_port(self, *args):
        # Octavia then makes the port in Neutron itself.
        raise exceptions.NotImplementedError()

    def _change(self, thing, *args):
        finish_soon(thing.loadbalancer_id)

    def _change_member(self, member):
        with api.get_session() as session:
            finish_soon(session.get(models.Pool, member.pool_id).load_balancer_id)

    loadbalancer_create = loadbalancer_delete = listener_create = pool_create = _change
    member_create = member_delete = _change_member
