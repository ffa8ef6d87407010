"""`gc run`: collecting until a signal stops the process."""

from ...kube.client import connect
from ...kube.kubeconfig import Access
from ..journal import LogSink
from ..settings import LeaderElection, Settings
from . import messages
from .collector import Collector
from .health import serve_health
from .process import catch_stop_signals, run_until_first_ends


async def collect_until_stopped(
    access: Access, settings: Settings, log: LogSink, election: LeaderElection | None, listen: tuple[str, int] | None
) -> None:
    """Run a collector and its health server until SIGTERM or SIGINT."""
    async with connect(access) as client:
        collector = Collector(client, settings, log, election)
        async with serve_health(collector, listen), catch_stop_signals() as signalled:
            await run_until_first_ends(collector.run(), signalled.wait())
        collector.services.journal.log_note("stopped", "", "", messages.STOPPED())
