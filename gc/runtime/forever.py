"""`gc run`: collecting until a signal stops the process."""

from ..journal import LogSink
from ..model.location import Location
from ..server.connections import Accesses
from ..settings import LeaderElection, Settings
from . import messages
from .collector import Collector
from .health import serve_health
from .process import catch_stop_signals, run_until_first_ends


async def collect_until_stopped(
    accesses: Accesses,
    settings: Settings,
    log: LogSink,
    election: LeaderElection | None,
    listen: tuple[str, int] | None,
) -> None:
    """Run a collector and its health server until SIGTERM or SIGINT."""
    async with accesses.connect() as connections:
        collector = Collector(connections, settings, log, election)
        async with serve_health(collector, listen), catch_stop_signals() as signalled:
            await run_until_first_ends(collector.run(), signalled.wait())
        collector.services.journal.log_note("stopped", Location(), "", messages.STOPPED())
