"""A MAVLink multicopter on loopback. It answers as PX4 does, but is a fast-moving point."""

import math
import select
import socket
import threading
import time

import numpy as np
from pymavlink.dialects.v20 import common as mav

LATITUDE, LONGITUDE, GROUND = 47.4, 8.5, 488.0
METRES = np.array([111_320 * math.cos(math.radians(LATITUDE)), -111_320])  # east, south; per degree
SPEED = 400.0
DO_ORBIT = 34
NAMES = {
    mav.MAV_CMD_COMPONENT_ARM_DISARM: "arm",
    mav.MAV_CMD_NAV_TAKEOFF: "takeoff",
    mav.MAV_CMD_DO_REPOSITION: "go to",
    DO_ORBIT: "orbit",
    mav.MAV_CMD_NAV_LAND: "land",
}


def free_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Vehicle(threading.Thread):
    def __init__(self, number):
        super().__init__()
        self.address = "127.0.0.1", free_port()
        self.link = "udpin://{}:{}".format(*self.address)
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.mav = mav.MAVLink(self, srcSystem=1 + number, srcComponent=1)
        self.pad = np.array([0, -3.0 * number, 0])  # east, south, up
        self.at, self.goal = self.pad.copy(), self.pad.copy()
        self.armed, self.landing, self.battery = False, False, 100
        self.commands, self.goals = [], []  # what it accepted, and where each sent it
        self.refuses, self.stuck, self.silent, self.running = set(), False, False, True
        self.last_words = None  # a command after which it falls silent

    def write(self, packet):
        if not self.silent:
            self.socket.sendto(packet, self.address)

    def run(self):
        before = time.monotonic()
        with self.socket:
            while self.running:
                if select.select([self.socket], [], [], 0.02)[0]:
                    for message in self.mav.parse_buffer(self.socket.recv(4096)) or []:
                        if message.get_type() in ("COMMAND_LONG", "COMMAND_INT"):
                            self.mav.command_ack_send(message.command, self.obey(message))
                            self.silent |= self.last_words in self.commands
                if (now := time.monotonic()) > before + 0.02:
                    self.move(now - before)
                    self.report()
                    before = now

    def obey(self, message):
        name = NAMES.get(message.command)
        if message.command == mav.MAV_CMD_DO_SET_MODE:
            return mav.MAV_RESULT_ACCEPTED
        if name is None:
            return mav.MAV_RESULT_UNSUPPORTED
        if name in self.refuses or not (self.armed or name in ("arm", "land")):
            return mav.MAV_RESULT_DENIED
        self.armed |= name == "arm"
        self.landing = name == "land"
        if name in ("go to", "orbit"):
            degrees = np.array([message.y, message.x]) / 1e7 - (LONGITUDE, LATITUDE)
            self.goal = np.array([*degrees * METRES, message.z - GROUND])
        else:
            self.goal = np.array([*self.at[:2], 2.5 * (name == "takeoff")])
        if name == "orbit":
            self.radius = message.param1
        self.goals.append(self.goal)
        self.commands.append(name)
        return mav.MAV_RESULT_ACCEPTED

    def move(self, seconds):
        gap = math.dist(self.at, self.goal)
        if gap and not (self.stuck and not self.landing):
            self.at = self.goal + (self.at - self.goal) * max(1 - SPEED * seconds / gap, 0)
        if self.landing and self.at[2] == 0:
            self.armed = False

    def report(self):
        def place(at):
            longitude, latitude = at[:2] / METRES + (LONGITUDE, LATITUDE)
            return round(latitude * 1e7), round(longitude * 1e7), round(1000 * (GROUND + at[2]))

        mode = mav.MAV_MODE_FLAG_SAFETY_ARMED * self.armed
        landed = mav.MAV_LANDED_STATE_IN_AIR if self.at[2] else mav.MAV_LANDED_STATE_ON_GROUND
        sensors = [mav.MAV_SYS_STATUS_SENSOR_GPS | mav.MAV_SYS_STATUS_PREARM_CHECK] * 3
        self.mav.heartbeat_send(mav.MAV_TYPE_QUADROTOR, mav.MAV_AUTOPILOT_PX4, mode, 0, 0)
        self.mav.sys_status_send(*sensors, 0, 16000, -1, self.battery, *[0] * 6)
        self.mav.battery_status_send(0, 0, 0, 0, [16000] + [65535] * 9, -1, -1, -1, self.battery)
        self.mav.extended_sys_state_send(0, landed)
        self.mav.global_position_int_send(0, *place(self.at), round(1000 * self.at[2]), 0, 0, 0, 0)
        self.mav.home_position_send(*place(self.pad), 0, 0, 0, [1, 0, 0, 0], 0, 0, 0)
