"""Random SimGrid platforms of every kind, within what SimGrid 3.32 can route without crashing."""

import itertools
import math
import random
from collections.abc import Callable
from dataclasses import dataclass

SHARING = ["SHARED", "SPLITDUPLEX", "FATPIPE"]


@dataclass
class Zone:
    name: str
    xml: str
    hosts: list[str]
    routers: list[str]
    # The names of the zone and of all within it, each with its routers.
    nested: dict[str, list[str]]


def tag(name: str, content: str = "", /, **attributes: object) -> str:
    start = name + "".join(f" {key}='{value}'" for key, value in attributes.items())
    return f"<{start}>{content}</{name}>" if content else f"<{start}/>"


class Generator:
    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed)
        self.numbers = itertools.count()
        self.files: dict[str, str] = {}
        self.leaves: dict[str, Callable[[], Zone]] = {
            "flat": lambda: self.cluster("FLAT", "", self.random.randint(2, 5)),
            "torus": self.torus,
            "fat-tree": self.fat_tree,
            "dragonfly": self.dragonfly,
            "star": self.star,
            "vivaldi": self.vivaldi,
            "full": lambda: self.graph("Full"),
            "floyd": lambda: self.graph("Floyd"),
            "dijkstra": lambda: self.graph("Dijkstra"),
            "dijkstra-cache": lambda: self.graph("DijkstraCache"),
        }
        self.kinds = {**self.leaves, "nested": lambda: self.parent(2), "traces": self.traces}

    def name(self, stem: str) -> str:
        return f"{stem}{next(self.numbers)}"

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def bandwidth(self) -> str:
        return (
            f"{self.random.randint(1, 999)}{self.random.choice(['Bps', 'kBps', 'Mbps', 'KiBps'])}"
        )

    def latency(self) -> str:
        return f"{self.random.randint(1, 999)}{self.random.choice(['us', 'ms'])}"

    def link(self, name: str, element: str = "link", **more: str) -> str:
        return tag(element, id=name, bandwidth=self.bandwidth(), latency=self.latency(), **more)

    def steps(self, links: list[str]) -> str:
        """Declares one to three links in `links`, and returns the steps over them."""
        steps = ""
        for _ in range(self.random.choice([1, 1, 1, 1, 2, 3])):
            name, sharing = self.name("l"), self.random.choice(SHARING)
            links.append(self.link(name, sharing_policy=sharing))
            direction = self.random.choice(["UP", "DOWN"]) if sharing == "SPLITDUPLEX" else "NONE"
            steps += tag("link_ctn", id=name, direction=direction)
        return steps

    def pairs(self, count: int, routing: str) -> list[tuple[int, int, str]]:
        """The ends of a zone's routes, and whether each holds both ways."""
        order = self.random.sample(range(count), count)
        pairs = {(order[self.random.randrange(i)], order[i]) for i in range(1, count)}
        density = 0.8 if routing == "Full" else self.random.choice([0.1, 0.3])
        for pair in itertools.combinations(order, 2):
            if self.chance(density):
                pairs.add(pair)
        routes = []
        for pair in sorted(pairs):
            one, other = self.random.sample(pair, 2)
            is_symmetrical = self.chance(0.8)
            routes.append((one, other, "YES" if is_symmetrical else "NO"))
            # SimGrid's Dijkstra overflows on a member that it cannot reach.
            if not is_symmetrical and (routing.startswith("Dijkstra") or self.chance(0.6)):
                routes.append((other, one, "NO"))
        return self.random.sample(routes, len(routes))

    def leaf(self, routing: str, content: str, hosts: list[str], routers: list[str]) -> Zone:
        name = self.name("z")
        xml = tag("zone", content, id=name, routing=routing)
        return Zone(name, xml, hosts, routers, {name: routers})

    def cluster(self, topology: str, parameters: str, count: int) -> Zone:
        name, first = self.name("c"), self.random.randrange(9)
        numbers = [first, *range(first + 2, first + count + 1)]
        radical = f"{first},{first + 2}-{first + count}" if count > 1 else first
        more = {"sharing_policy": self.random.choice(SHARING)}
        if self.chance(0.5):
            more["limiter_link"] = self.bandwidth()
        if self.chance(0.3):
            more |= {"loopback_bw": self.bandwidth(), "loopback_lat": "0"}
        if self.chance(0.5):
            policy = self.random.choice(["SHARED", "FATPIPE"])
            more |= {
                "bb_bw": self.bandwidth(),
                "bb_lat": self.latency(),
                "bb_sharing_policy": policy,
            }
        hosts = {"prefix": f"{name}-", "suffix": "", "radical": radical, "speed": "1f"}
        wiring = {"topology": topology, "topo_parameters": parameters}
        xml = tag(
            "cluster", id=name, **hosts, bw=self.bandwidth(), lat=self.latency(), **wiring, **more
        )
        routers = [f"{name}-{name}_router"] if topology == "FLAT" else []
        return Zone(name, xml, [f"{name}-{number}" for number in numbers], routers, {name: routers})

    def torus(self) -> Zone:
        lengths = [self.random.randint(2, 6) for _ in range(self.random.randint(1, 3))]
        return self.cluster("TORUS", ",".join(map(str, lengths)), math.prod(lengths))

    def fat_tree(self) -> Zone:
        levels = self.random.randint(1, 4)
        children = [self.random.randint(2, 4) for _ in range(levels)]
        # With more switches than hosts, SimGrid gives two limiters the same name.
        parents = [1] + [self.random.randint(1, count - 1) for count in children[1:]]
        if children[0] == 4 and levels < 3:
            parents[0] = self.random.randint(1, 2)
        parallel = [self.random.randint(1, 3) for _ in range(levels)]
        lists = [",".join(map(str, values)) for values in [[levels], children, parents, parallel]]
        return self.cluster("FAT_TREE", ";".join(lists), math.prod(children))

    def dragonfly(self) -> Zone:
        routers, chassis, hosts = (self.random.randint(*it) for it in [(2, 4), (1, 3), (1, 2)])
        counts = [self.random.randint(1, routers), chassis, routers]
        levels = [f"{count},{self.random.randint(1, 3)}" for count in counts]
        return self.cluster("DRAGONFLY", ";".join([*levels, str(hosts)]), math.prod(counts) * hosts)

    def star(self) -> Zone:
        hosts, router = [self.name("h") for _ in range(self.random.randint(2, 4))], self.name("r")
        content = tag("router", id=router)
        for host in hosts:
            link, is_split = self.name("l"), self.chance(0.5)
            up, down = (f"{link}_UP", f"{link}_DOWN") if is_split else (link, link)
            content += tag("host", id=host, speed="1f")
            content += self.link(link, sharing_policy="SPLITDUPLEX" if is_split else "SHARED")
            content += tag("host_link", id=host, up=up, down=down)
        if self.chance(0.5):
            name = self.name("k")
            port = {"bw": self.bandwidth(), "lat": self.latency()}
            content += tag(
                "cabinet", id=name, prefix=name, suffix="x", radical="1-2", speed="1f", **port
            )
            hosts += [f"{name}1x", f"{name}2x"]
        if self.chance(0.6):
            content += self.link(self.name("b"), "backbone")
        return self.leaf("Cluster", content, hosts, [router])

    def vivaldi(self) -> Zone:
        hosts, content = [self.name("p") for _ in range(self.random.randint(2, 5))], ""
        are_peers = self.chance(0.7)
        for host in hosts:
            place = " ".join(str(self.random.randint(-999, 999) / 10) for _ in range(3))
            ports = {"bw_in": self.bandwidth(), "bw_out": self.bandwidth()} if are_peers else {}
            content += tag(
                "peer" if are_peers else "host", id=host, speed="1f", coordinates=place, **ports
            )
        return self.leaf("Vivaldi", content, hosts, [])

    def graph(self, routing: str) -> Zone:
        most = 3 if routing == "Full" else 8
        hosts = [self.name("h") for _ in range(self.random.randint(2, most))]
        routers = [self.name("r") for _ in range(self.random.randint(0, most))]
        nodes = self.random.sample(hosts + routers, len(hosts + routers))
        members = [
            tag("host", id=it, speed="1f") if it in hosts else tag("router", id=it) for it in nodes
        ]
        routes = [
            tag("route", self.steps(members), src=nodes[one], dst=nodes[other], symmetrical=both)
            for one, other, both in self.pairs(len(nodes), routing)
        ]
        if self.chance(0.4):
            one, other = self.random.sample(nodes, 2)
            routes.append(tag("bypassRoute", self.steps(members), src=one, dst=other))
        return self.leaf(routing, "".join(members + routes), hosts, routers)

    def parent(self, depth: int) -> Zone:
        routing = self.random.choice(["Full", "Floyd", "Dijkstra", "DijkstraCache"])
        makers = [*self.leaves.values(), *[lambda: self.parent(depth - 1)] * (3 * depth)]
        zones = [self.random.choice(makers)() for _ in range(self.random.randint(2, 2 + depth))]
        gateways = [zone.routers + zone.hosts[:2] for zone in zones]
        if routing.startswith("Dijkstra"):
            # SimGrid's Dijkstra crashes on a path that enters a zone and leaves it elsewhere.
            gateways = [[self.random.choice(choices)] for choices in gateways]
        members, routes = [zone.xml for zone in zones], []
        for one, other, both in self.pairs(len(zones), routing):
            ends = {"src": zones[one].name, "dst": zones[other].name, "symmetrical": both}
            ends |= {
                "gw_src": self.random.choice(gateways[one]),
                "gw_dst": self.random.choice(gateways[other]),
            }
            routes.append(tag("zoneRoute", self.steps(members), **ends))
        # A bypass meets routers only: from a host that is its gateway, SimGrid adds a loop.
        exits = [[it for it in zone.nested.items() if it[1]] for zone in zones]
        for ends in itertools.permutations(exits, 2):
            for (one, outs), (other, ins) in itertools.product(*ends):
                if self.chance(0.15):
                    gates = {"gw_src": self.random.choice(outs), "gw_dst": self.random.choice(ins)}
                    routes.append(
                        tag("bypassZoneRoute", self.steps(members), src=one, dst=other, **gates)
                    )
        hosts = [host for zone in zones for host in zone.hosts]
        routers = [router for zone in zones for router in zone.routers]
        whole = self.leaf(routing, "".join(members + routes), hosts, routers)
        for zone in zones:
            whole.nested |= zone.nested
        return whole

    def profile(self, values: list[float], may_loop: bool) -> tuple[str, int]:
        """The text of a profile, and its last time."""
        times = sorted(self.random.sample(range(9), 3))
        lines = [f"{time} {self.random.choice(values)}" for time in times]
        if may_loop:
            lines.append(self.random.choice(["", "LOOPAFTER 2", "PERIODICITY 0", "PERIODICITY 11"]))
        return "\n".join(lines), times[-1]

    def traces(self) -> Zone:
        hosts = [self.name("h") for _ in range(2)]
        members = [tag("host", id=it, speed="8f") for it in hosts]
        # SimGrid 3.32 aborts on a <trace_connect> to a link, so links get files.
        for key, values in {"state": [0, 1], "bandwidth": [10, 20], "latency": [0.5, 2]}.items():
            name = self.name("f")
            self.files[name] = self.profile(values, may_loop=True)[0]
            members.append(self.link(self.name("l"), **{f"{key}_file": name}))
        zone = self.leaf("Full", "".join(members), hosts, [])
        for kind, values in {"SPEED": [0.25, 0.5, 1], "HOST_AVAIL": [0, 1]}.items():
            name, has_period = self.name("t"), self.chance(0.5)
            text, last = self.profile(values, may_loop=not has_period)
            period = self.random.choice([last, last + 3] if has_period else [-1, 0])
            zone.xml += tag("trace", text, id=name, periodicity=period)
            zone.xml += tag(
                "trace_connect", kind=kind, trace=name, element=self.random.choice(hosts)
            )
        return zone
