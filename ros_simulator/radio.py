"""What a drone has heard of its teammates. News travels one hop with each packet."""

import math
import zlib

import numpy as np
from zlr_msgs.msg import Packet, Report

from core_sim.arrays import Floats, Records
from core_sim.kernels.gossip import REPORT
from core_sim.kernels.grid import OCCUPIED, UNKNOWN
from core_sim.settings import Settings
from ros_simulator.chart import Chart, Extent

PACKET_GAP = 1.0  # seconds
LINKED_FOR = 2.5  # seconds; a report this fresh, first-hand or relayed, counts as a link


def read_chart(packet: Packet, cell_size: float) -> Chart:
    (left, top), (height, width) = packet.corner, packet.shape
    extent = Extent(left, top, width, height, cell_size)
    cells = zlib.decompressobj().decompress(packet.cells, height * width)
    return Chart(np.frombuffer(cells, np.uint8).reshape(extent.shape), extent)


class Radio:
    """Every packet goes out on one topic. A drone drops those from out of range, unread."""

    def __init__(self, drone: int, settings: Settings) -> None:
        self.drone, self.settings = drone, settings
        self.inbox: list[Packet] = []
        self.reports: dict[int, Report] = {}
        self.chart: Chart | None = None  # all the maps that were heard, merged
        self._missed: dict[int, float] = {}  # the time of a report whose place was found empty

    def receive(self, here: Floats, now: float) -> None:
        for packet in self.inbox:
            sender = packet.reports[0]
            if sender.drone != self.drone and self._near(sender, here, self.settings.COMM_RANGE):
                self._merge(read_chart(packet, self.settings.CELL_SIZE))
                for report in packet.reports:
                    known = self.reports.get(report.drone)
                    if report.drone != self.drone and (known is None or report.time > known.time):
                        self.reports[report.drone] = report
        self.inbox.clear()
        search_radius = self.settings.RENDEZVOUS_NEAR * self.settings.SENSOR_RANGE
        for report in self.reports.values():
            if now - report.time > LINKED_FOR and self._near(report, here, search_radius):
                self._missed[report.drone] = report.time

    def packet(self, own: Report, belief: Chart) -> Packet:
        extent, cells = belief.extent, zlib.compress(belief.cells.tobytes(), 1)
        return Packet([own, *self.reports.values()], (extent.left, extent.top), extent.shape, cells)

    def teammates(self, now: float) -> Records:
        """As `Knowledge` has them, in which a linked teammate's time is the present."""
        records = np.zeros(len(self.reports), REPORT)
        for record, (drone, report) in zip(records, sorted(self.reports.items()), strict=True):
            for name in ("position", "heading", "goal", "goal_heading", "free_cells"):
                record[name] = getattr(report, name)
            record["time"] = now if now - report.time <= LINKED_FOR else report.time
            record["missed"] = self._missed.get(drone) == report.time
        return records

    def visited(self, own_visits: list[float]) -> Floats:
        """The places that the team is known to have flown to, oldest first."""
        logs = [own_visits, *(report.visits for _, report in sorted(self.reports.items()))]
        visits = np.concatenate(logs).reshape(-1, 3)
        return visits[visits[:, 0].argsort(kind="stable"), 1:]

    def _merge(self, chart: Chart) -> None:
        extent = chart.extent | (self.chart or chart).extent
        old, new = (self.chart or chart).over(extent), chart.over(extent)
        # Where two drones disagree, a wall is the safe belief.
        self.chart = Chart(np.where((old == UNKNOWN) | (new == OCCUPIED), new, old), extent)

    @staticmethod
    def _near(report: Report, here: Floats, metres: float) -> bool:
        return math.dist(report.position, here) <= metres
