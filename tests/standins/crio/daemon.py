"""The `crio` command: how it reads and checks its configuration, and what it says of it."""

import argparse
import functools
import json
import re
import shutil
from pathlib import Path

import tomllib

CAPABILITIES = "CHOWN DAC_OVERRIDE FSETID FOWNER SETGID SETUID SETPCAP NET_BIND_SERVICE KILL MKNOD NET_RAW SYS_CHROOT"
ANNOTATIONS = ("io.kubernetes.cri-o.userns-mode", "io.kubernetes.cri-o.Devices", "io.containers.trace-syscall")


class Refusal(Exception):
    """Ends the command with status 1."""


class Parser(argparse.ArgumentParser):
    def __init__(self, **options):
        super().__init__(allow_abbrev=False, **options)

    def error(self, message):
        raise Refusal(message)


@functools.cache
def _parser():
    parser = Parser()
    parser.add_argument("--config", default="")
    parser.add_argument("--config-dir", default="/etc/crio/crio.conf.d")
    verbs = parser.add_subparsers(dest="verb", required=True)
    verbs.add_parser("config")
    verbs.add_parser("version").add_argument("--json", action="store_true", required=True)
    status = verbs.add_parser("status")
    status.add_argument("--socket")
    status.add_argument("what", choices=["config"])
    return parser


def _built_in(version):
    runtime = "crun" if tuple(map(int, version.split(".")[:2])) >= (1, 31) else "runc"
    return {
        "root": "/var/lib/containers/storage",
        "runroot": "/run/containers/storage",
        "storage_driver": "overlay",
        "runtime": {
            "default_runtime": runtime,
            "cgroup_manager": "systemd",
            "log_level": "info",
            "default_capabilities": [],
            "runtimes": {runtime: {"runtime_path": "", "runtime_root": f"/run/{runtime}"}},
        },
        "api": {"stream_port": "0"},
        "metrics": {"enable_metrics": False, "metrics_port": 9090},
        "image": {"pause_image": "registry.k8s.io/pause:3.10.1", "global_auth_file": ""},
    }


def _overlay(table, newer, path):
    for key, value in newer.items():
        if key in table and type(value) is not type(table[key]):
            raise Refusal(f"unable to decode configuration {path}: incompatible types for {key}")
        if key == "runtimes":
            table[key].update(value)  # A runtime's table replaces the earlier one whole.
        elif isinstance(value, dict):
            _overlay(table.setdefault(key, {}), value, path)
        else:
            table[key] = value


def _toml(path):
    try:
        return tomllib.loads(path.read_text())
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise Refusal(f"unable to decode configuration {path}: {error}") from error


def load(version, main, directory):
    """Every file under `directory` counts, whatever its name."""
    config = _built_in(version)
    drop_ins = sorted(path for path in Path(directory).rglob("*") if path.is_file()) if directory else []
    for path in [*([Path(main)] if main else []), *drop_ins]:
        _overlay(config, _toml(path).get("crio", {}), path)
    runtime = config["runtime"]
    if runtime["log_level"] not in ("fatal", "panic", "error", "warn", "info", "debug", "trace"):
        raise Refusal(f'not a valid logrus Level: "{runtime["log_level"]}"')
    return config


def validate(config):
    """The checks of `crio config`, which looks at no program."""
    runtime = config["runtime"]
    if (name := runtime["default_runtime"]) not in runtime["runtimes"]:
        raise Refusal(
            f'default_runtime set to "{name}", but no runtime entry table [crio.runtime.runtimes.{name}] was found'
        )
    if unknown := set(runtime["default_capabilities"]) - set(CAPABILITIES.split()):
        raise Refusal(f"invalid capabilities: unknown capability {unknown.pop()}")


def _check_runtime(name, table):
    table["runtime_path"] = table.get("runtime_path") or shutil.which(name) or f"/nowhere/{name}"
    if not Path(table["runtime_path"]).exists():
        raise Refusal(f"invalid runtime_path for runtime '{name}'")
    if unknown := set(table.get("allowed_annotations", [])) - set(ANNOTATIONS):
        raise Refusal(f"invalid allowed_annotation: {unknown.pop()}")


def validate_at_start(config, registries_dir):
    """A broken runtime is dropped in silence, unless it is the default."""
    runtime = config["runtime"]
    if runtime["cgroup_manager"] not in ("systemd", "cgroupfs"):
        raise Refusal(f"invalid cgroup manager: {runtime['cgroup_manager']}")
    for name, table in list(runtime["runtimes"].items()):
        try:
            _check_runtime(name, table)
        except Refusal:
            if name == runtime["default_runtime"]:
                raise
            del runtime["runtimes"][name]
    for path in Path(registries_dir).glob("*.conf"):
        for registry in _toml(path).get("registry", []):
            if any("://" in item.get("location", "") for item in (registry, *registry.get("mirror", []))):
                raise Refusal("invalid registries: URI schemes are not supported")


def render(table, name="crio", depth=0):
    """Indented, as `crio status config` prints it."""
    indent = "  " * depth
    lines = [f"{indent}[{name}]\n"]
    lines += [f"{indent}  {key} = {json.dumps(value)}\n" for key, value in table.items() if not isinstance(value, dict)]
    lines += [render(value, f"{name}.{key}", depth + 1) for key, value in table.items() if isinstance(value, dict)]
    return "".join(lines)


def template(config, version):
    """As `crio config` prints it, with built-in values commented out."""
    built_in = _built_in(version)
    same_runtimes = config["runtime"]["runtimes"] == built_in["runtime"]["runtimes"]
    usual = {line.strip() for line in render(built_in).splitlines() if re.match(r"\s*(?!runtime_)\w+ =", line)}
    lines = [line.strip() for line in render(config).splitlines()]
    hidden = ("[crio.runtime.runtimes", "runtime_") if same_runtimes else ()
    return "".join(f"# {line}\n" if line in usual or line.startswith(hidden) else f"{line}\n" for line in lines)


class Crio:
    """The daemon's memory is a file under `root`, which is there while it runs."""

    def __init__(self, root="/"):
        self.root = Path(root)
        self._memory = self.root / "run/crio-standin/daemon.json"

    def running(self):
        if not self._memory.exists():
            raise Refusal("dial unix /var/run/crio/crio.sock: connect: no such file or directory")
        return json.loads(self._memory.read_text())

    def start(self, version):
        main = self.root / "etc/crio/crio.conf"
        config = load(version, main if main.exists() else "", self.root / "etc/crio/crio.conf.d")
        validate(config)
        validate_at_start(config, self.root / "etc/containers/registries.conf.d")
        self._memory.parent.mkdir(parents=True, exist_ok=True)
        self._memory.write_text(json.dumps({"version": version, "config": config}))

    def stop(self):
        self._memory.unlink(missing_ok=True)

    def command(self, version, argv):
        options = _parser().parse_args(argv)
        config = load(version, options.config, options.config_dir)
        if options.verb == "version":
            return json.dumps({"version": version})
        if options.verb == "status":
            return render(self.running()["config"])
        validate(config)
        return template(config, version)
