"""Asking a release's real programs which gates, flags, plugins and configuration files they take.

`--help` leaves out GA and deprecated gates and deprecated flags, which are still taken. So each name that is known from
elsewhere is also tried. Every such run ends while its arguments are read, and starts no server.
"""

import asyncio
import json
import re
import subprocess
import tempfile
from functools import cache, cached_property
from pathlib import Path

from kfork.core.versions import require_version
from kfork.kube.client import connect
from kfork.kube.kubeconfig import find_access
from kfork.kube.local import control_plane
from kfork.lifecycle.components.model import (
    API_SERVER,
    COMPONENTS,
    CONTROLLER_MANAGER,
    KUBEADM,
    KUBELET,
    PROXY,
    SCHEDULER,
    ComponentEntry,
    ConfigKind,
    Gate,
    Plugin,
)

from .go_binary import GoProgram, constants

_LISTED_GATE = re.compile(r"(\w+)=true\|false \((ALPHA|BETA) - default=(true|false)\)")
_LISTED_FLAG = re.compile(r"^(?: {6}|  -\w, )--([\w.-]+)", re.MULTILINE)
_GATE_METRIC = re.compile(r'^kubernetes_feature_enabled\{name="(\w+)",stage="\w*"\} ([01])', re.MULTILINE)
_FIRST_RELEASE_WITH_GATE_METRIC = 26
_NO_SUCH_FLAG = "--no-such-flag"
# For each program, the Go package that has its configuration types, and their API group.
_CONFIG_PACKAGES = {
    KUBEADM: ("k8s.io/kubernetes/cmd/kubeadm/app/apis/kubeadm", "kubeadm.k8s.io"),
    KUBELET: ("k8s.io/kubelet/config", "kubelet.config.k8s.io"),
    SCHEDULER: ("k8s.io/kube-scheduler/config", "kubescheduler.config.k8s.io"),
    PROXY: ("k8s.io/kube-proxy/config", "kubeproxy.config.k8s.io"),
}
# The types of these modules, such as Taint and Duration, are not entered.
_SHARED_MODULES = ("k8s.io/api/", "k8s.io/apimachinery/")


class Programs:
    """The programs of one release, in the folder `folder`."""

    def __init__(self, folder):
        self._folder = folder
        self._help = cache(lambda program: self.run(program, "--help").stdout)
        self.version = self.run(API_SERVER, "--version").stdout.split()[-1]
        self.minor = require_version(self.version).minor

    def run(self, program, *arguments):
        """Run a program, and return the process with all its output in `stdout`."""
        command = [self._folder / program, *arguments]
        return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=120)

    def record(self, known_gates, known_flags):
        """Return the release's entry. The arguments are the names of other releases' gates, and flags by program."""
        flags = {program: self._flags(program, known_flags[program]) for program in COMPONENTS}
        return ComponentEntry(self.minor, self.version, self._gates(known_gates), self.plugins(), flags, self.configs())

    # Feature gates

    def gate_names(self):
        """Return the gates that the programs name by themselves."""
        return self.listed_gates().keys() | self._enabled_gates.keys()

    def listed_gates(self):
        """Return the gates in the programs' help, by name."""
        listed = (found for program in reversed(COMPONENTS) for found in _LISTED_GATE.findall(self._help(program)))
        return {name: Gate(name, stage.lower(), default == "true") for name, stage, default in listed}

    @cached_property
    def _enabled_gates(self):
        """Whether each gate is on in an API server with its defaults. Its metrics name every gate."""

        async def metrics(kubeconfig):
            async with connect(find_access(kubeconfig)) as client:
                return (await client.send("GET", "/metrics", accept="text/plain")).body.decode()

        if self.minor < _FIRST_RELEASE_WITH_GATE_METRIC:
            return {}
        with control_plane(self._folder) as plane:
            return {name: on == "1" for name, on in _GATE_METRIC.findall(asyncio.run(metrics(plane.kubeconfig)))}

    def takes_gate(self, program, name, value):
        """Return the program's output if it takes a gate with this value, and None if it refuses it."""
        process = self.run(program, f"--feature-gates={name}={str(value).lower()}", "--version")
        return None if process.returncode else process.stdout

    def _gates(self, known):
        gates = self.listed_gates()
        # A few gates are the controller manager's alone.
        for program in (API_SERVER, CONTROLLER_MANAGER):
            assert self.takes_gate(program, "NoSuchGate", True) is None, f"{program} does not check its gates"
            for name in self._spelled_in(program, (known | self.gate_names()) - gates.keys()):
                if gate := self._hidden_gate(program, name):
                    gates[name] = gate
        return tuple(gates[name] for name in sorted(gates))

    def _hidden_gate(self, program, name):
        """Describe a gate that the help leaves out, or return None if the program takes neither value for it."""
        outputs = {value: output for value in (True, False) if (output := self.takes_gate(program, name, value))}
        if not outputs:
            return None
        value, output = next(iter(outputs.items()))
        warning = re.search(r"Setting (GA|deprecated) feature gate", output)
        # A locked beta gate is the only hidden one of which there is no warning.
        stage = warning[1].lower() if warning else "beta"
        return Gate(name, stage, value, True) if len(outputs) == 1 else Gate(name, stage, self._enabled_gates.get(name))

    # Flags and plugins

    def listed_flags(self, program):
        """Return the flags in a program's help."""
        return set(_LISTED_FLAG.findall(self._help(program)))

    def takes_flag(self, program, name):
        """Return whether a program knows a flag. The flags after it are unknown, so the program always stops."""
        process = self.run(program, f"--{name}", _NO_SUCH_FLAG, _NO_SUCH_FLAG)
        assert process.returncode, process.stdout
        return not re.search(rf"unknown flag: --{re.escape(name)}(?![\w-])", process.stdout)

    def _flags(self, program, known):
        assert not self.takes_flag(program, "no-such-name"), f"{program} does not name an unknown flag"
        listed = self.listed_flags(program)
        hidden = {name for name in known - listed if self.takes_flag(program, name)}
        return tuple(sorted(listed | hidden))

    def plugins(self):
        """Return the admission plugins, which the help of one flag lists."""
        lists = r"--enable-admission-plugins .*?\((.*?)\)\. Comma-delimited list of admission plugins: (.*?)\."
        default, every = (names.split(", ") for names in re.search(lists, self._help(API_SERVER)).groups())
        return tuple(Plugin(name, name in default) for name in sorted(every))

    def _spelled_in(self, program, names):
        """Return the names that occur in a program's strings. It can't know any other, so those need not be tried."""
        content = constants(self._folder / program)
        return sorted(name for name in names if name.encode() in content)

    # Configuration files

    def configs(self):
        """Return the kinds of configuration that the programs have types for, less those that kubeadm refuses."""
        found = [config for program in _CONFIG_PACKAGES for config in self._config_types(program)]
        kubeadm_versions = {config.api_version for config in found if config.component == KUBEADM}
        # kubeadm also has the types of versions that it can only migrate, or that are still experimental.
        refused = {api_version for api_version in kubeadm_versions if not self._kubeadm_takes(api_version)}
        assert refused != kubeadm_versions
        kept = (config for config in found if config.api_version not in refused)
        return tuple(sorted(kept, key=lambda config: (config.api_version, config.kind)))

    def _config_types(self, program):
        package, group = _CONFIG_PACKAGES[program]
        types = GoProgram(self._folder / program)
        for address in types.structs():
            parent, _, version = types.package(address).rpartition("/")
            kind = types.name(address)
            if parent == package and kind.endswith(("Configuration", "Config")):
                fields = sorted(_field_paths(types, address, ""))
                if "apiVersion" in fields and "kind" in fields:
                    yield ConfigKind(program, f"{group}/{version}", kind, tuple(fields))

    def _kubeadm_takes(self, api_version):
        """Return whether kubeadm reads a version. Given these values, it looks nothing up on the machine or online."""
        node = {"localAPIEndpoint": {"advertiseAddress": "192.0.2.1"}, "nodeRegistration": {"criSocket": "/none"}}
        documents = [
            {"apiVersion": api_version, "kind": "InitConfiguration", **node},
            {"apiVersion": api_version, "kind": "ClusterConfiguration", "kubernetesVersion": self.version},
        ]
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "config.yaml")
            file.write_text("\n---\n".join(map(json.dumps, documents)))
            return self.run(KUBEADM, "config", "images", "list", "--config", file).returncode == 0


def _field_paths(types, address, prefix):
    """Yield the JSON path of each field of a struct, at any depth."""
    for name, held in types.fields(address):
        if name:
            yield prefix + name
        if held and (not name or not types.package(held).startswith(_SHARED_MODULES)):
            yield from _field_paths(types, held, f"{prefix}{name}." if name else prefix)
