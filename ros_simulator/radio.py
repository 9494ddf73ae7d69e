"""What a drone has heard of its teammates. News travels one hop with each packet."""

import math
import zlib

import numpy as np
from zlr_msgs.msg import Packet, Report

from core_sim.arrays import Bools, Bytes, Floats, Records
from core_sim.kernels.episode.comms import REPORT
from core_sim.kernels.grid import UNKNOWN
from core_sim.settings import Settings
from ros_simulator.grid_map import Extent, GridMap
from ros_simulator.options import voxels_per_cell

PACKET_GAP = 1.0  # seconds
LINKED_FOR = 2.5  # seconds; a report this fresh, first-hand or relayed, counts as a link


def packed(reports: list[Report], extent: Extent, frame: str, *planes: Bytes) -> Packet:
    content = zlib.compress(b"".join(plane.tobytes() for plane in planes), 1)
    return Packet(reports, (extent.left, extent.top), extent.shape, content, frame)


def _unpacked(packet: Packet, cell_size: float, bits_per_cell: int) -> tuple[Extent, Bytes]:
    (left, top), (height, width) = packet.corner, packet.shape
    extent = Extent(left, top, width, height, cell_size)
    most = height * width * bits_per_cell // 8 + 2
    return extent, np.frombuffer(zlib.decompressobj().decompress(packet.cells, most), np.uint8)


def read_grid_map(packet: Packet, cell_size: float) -> tuple[GridMap, Bools]:
    """The sender's map, and which of its cells the sender has seen itself."""
    extent, content = _unpacked(packet, cell_size, 9)
    count = extent.width * extent.height
    is_own = np.unpackbits(content[count:], count=count).reshape(extent.shape).view(bool)
    return GridMap(content[:count].reshape(extent.shape), extent), is_own


def news_packet(sender: Report, news: Bytes, extent: Extent, frame: str) -> Packet:
    """Of `VoxelMap.news`, which has two bits a column."""
    return packed([sender], extent, frame, np.packbits(news & 1), np.packbits(news & 2))


def read_news(packet: Packet, settings: Settings) -> tuple[Bytes, Extent]:
    per_cell = voxels_per_cell(settings)
    extent, content = _unpacked(packet, settings.CELL_SIZE, 2 * per_cell**2)
    shape = extent.height * per_cell, extent.width * per_cell
    low, high = np.unpackbits(content.reshape(2, -1), 1, math.prod(shape))
    return (low + high + high).reshape(shape), extent


class Radio:
    def __init__(self, drone: int, settings: Settings) -> None:
        self.drone, self.settings = drone, settings
        self.reports: dict[int, Report] = {}
        self.grid_map: GridMap | None = None  # all the maps that were heard, merged
        self._missed: dict[int, float] = {}  # the time of a report whose place was found empty

    def receive(self, packets: list[Packet], here: Floats, now: float) -> None:
        for packet in packets:
            self._merge(*read_grid_map(packet, self.settings.CELL_SIZE))
            for report in packet.reports:
                known = self.reports.get(report.drone)
                if report.drone != self.drone and (known is None or report.time > known.time):
                    self.reports[report.drone] = report
        search_radius = self.settings.RENDEZVOUS_NEAR * self.settings.SENSOR_RANGE
        for report in self.reports.values():
            is_near = math.dist(report.position, here) <= search_radius
            if now - report.time > LINKED_FOR and is_near:
                self._missed[report.drone] = report.time

    def packet(self, own: Report, belief: GridMap, is_own: Bools, frame: str) -> Packet:
        reports = [own, *self.reports.values()]
        return packed(reports, belief.extent, frame, belief.cells, np.packbits(is_own))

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

    def _merge(self, grid_map: GridMap, is_own: Bools) -> None:
        """What a drone has seen itself replaces older news, and what it passes on only adds."""
        extent = grid_map.extent | (self.grid_map or grid_map).extent
        old, new = (self.grid_map or grid_map).over(extent), grid_map.over(extent)
        seen = GridMap(np.where(is_own, grid_map.cells, np.uint8(UNKNOWN)), grid_map.extent).over(
            extent
        )
        self.grid_map = GridMap(np.where((old == UNKNOWN) | (seen != UNKNOWN), new, old), extent)
