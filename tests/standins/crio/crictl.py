"""The `crictl` command, and the pods behind it."""

import functools
import json
import secrets
import shutil
import time
from pathlib import Path

from .daemon import Parser, Refusal

NODE_NETWORK = 2
# A pod with this label plays the CNI's: once it is gone, no pod network can be taken down.
CNI_LABEL = "cni"


@functools.cache
def _parser():
    parser = Parser()
    parser.add_argument("--runtime-endpoint")
    parser.add_argument("--timeout")
    verbs = parser.add_subparsers(dest="verb", required=True)
    verbs.add_parser("version")
    verbs.add_parser("pods").add_argument("--output", "-o", choices=["json"], required=True)
    inspect, remove, run = map(verbs.add_parser, ("inspectp", "rmp", "run"))
    inspect.add_argument("--output", "-o", choices=["json"])
    inspect.add_argument("--quiet", "-q", action="store_true")
    remove.add_argument("--force", "-f", action="store_true")
    remove.add_argument("--all", "-a", action="store_true")
    for verb in (inspect, remove):
        verb.add_argument("ids", nargs="*")
    run.add_argument("--runtime", default="")
    run.add_argument("container")
    run.add_argument("pod")
    return parser


class Crictl:
    """`machine` starts and deletes containers."""

    def __init__(self, crio, machine):
        self.crio = crio
        self.machine = machine
        self._directory = crio.root / "run/crio-standin/pods"

    def pods(self):
        return {path.name: json.loads(path.read_text()) for path in sorted(self._directory.glob("*"))}

    def _runtime(self, handler):
        """Looked up anew each time, which is how a changed default loses its containers."""
        runtime = self.crio.running()["config"]["runtime"]
        table = runtime["runtimes"].get(handler or runtime["default_runtime"])
        if not table:
            raise Refusal(f"failed to find runtime handler {handler} from runtime list")
        return table

    def _bundle(self, name):
        config = self.crio.running()["config"]
        runroot = self.crio.root / config["runroot"].removeprefix(str(self.crio.root)).lstrip("/")
        return runroot / f"{config['storage_driver']}-containers" / name / "userdata"

    def run_pod(self, metadata, *, host_network=False, handler="", labels=None):
        pod, container = secrets.token_hex(32), secrets.token_hex(32)
        runtime = self._runtime(handler)
        for name, annotations in (
            (pod, {"RuntimeHandler": handler, "SandboxID": pod}),
            (container, {"SandboxID": pod}),
        ):
            self._bundle(name).mkdir(parents=True)
            spec = {"annotations": {f"io.kubernetes.cri-o.{key}": value for key, value in annotations.items()}}
            (self._bundle(name) / "config.json").write_text(json.dumps(spec))
        self.machine.start(container, runtime, self._bundle(container))
        item = {
            "id": pod,
            "metadata": {"attempt": 0, **metadata},
            "state": "SANDBOX_READY",
            "createdAt": str(time.time_ns()),
            "labels": labels or {},
            "annotations": {},
            "runtimeHandler": handler,
        }
        self._directory.mkdir(parents=True, exist_ok=True)
        record = {"item": item, "network": "NODE" if host_network else "POD", "container": container}
        needs_cni = not host_network and (self._directory.parent / CNI_LABEL).exists()
        (self._directory / pod).write_text(json.dumps({**record, "needs_cni": needs_cni}))
        if CNI_LABEL in item["labels"]:
            (self._directory.parent / CNI_LABEL).touch()
        return container

    def _remove(self, pods):
        """The real one works in parallel, so the CNI's pod may well be the first to go."""
        for pod in sorted(pods, key=lambda pod: CNI_LABEL not in pod["item"]["labels"]):
            if pod["needs_cni"] and not (self._directory.parent / CNI_LABEL).exists():
                raise Refusal(f"failed to destroy network for pod sandbox {pod['item']['id']}")
            self.machine.delete(pod["container"], self._runtime(pod["item"]["runtimeHandler"]))
            for name in (pod["item"]["id"], pod["container"]):
                shutil.rmtree(self._bundle(name).parent, ignore_errors=True)
            (self._directory / pod["item"]["id"]).unlink()
            if CNI_LABEL in pod["item"]["labels"]:
                (self._directory.parent / CNI_LABEL).unlink()

    def command(self, argv):
        options = _parser().parse_args(argv)
        version = self.crio.running()["version"]
        if options.verb == "version":
            return f"Version:  0.1.0\nRuntimeName:  cri-o\nRuntimeVersion:  {version}\nRuntimeApiVersion:  v1\n"
        if options.verb == "run":
            pod = json.loads(Path(options.pod).read_text())
            network = pod["linux"].get("security_context", {}).get("namespace_options", {}).get("network")
            placement = {"host_network": network == NODE_NETWORK, "handler": options.runtime}
            return self.run_pod(pod["metadata"], labels=pod.get("labels"), **placement) + "\n"
        pods = self.pods()
        if options.verb == "pods":
            return json.dumps({"items": [pod["item"] for pod in pods.values()]})
        everything = options.all if options.verb == "rmp" else not options.ids
        if unknown := set(options.ids) - pods.keys():
            raise Refusal(f"could not find pod {unknown.pop()}")
        chosen = list(pods.values()) if everything else [pods[name] for name in options.ids]
        if not chosen:
            return "" if options.verb == "rmp" and options.all else f"NAME:\n   crictl {options.verb}\n"
        if options.verb == "inspectp":
            shown = [
                {"status": {**pod["item"], "linux": {"namespaces": {"options": {"network": pod["network"]}}}}}
                for pod in chosen
            ]
            return json.dumps(shown if len(shown) > 1 else shown[0])
        if not options.force:
            raise Refusal("pod sandbox is running, please stop it first")
        self._remove(chosen)
        return ""
