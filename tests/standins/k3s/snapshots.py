"""`k3s etcd-snapshot save`, a client of the running server, and that server's side of it. Nothing is scheduled."""

import json
import subprocess
import time
import zipfile
from pathlib import Path

from .process import PROGRAMS, Fatal, log, request, tls
from .settings import Settings, parse_token, trust


def run(arguments, version):
    command, *options = arguments or [""]
    if command != "save":
        raise Fatal(f"No help topic for '{command}'")
    settings = Settings("etcd-snapshot", options, version)
    token = settings.data / "server/token"
    if not token.exists():
        raise Fatal(f"open {token}: no such file or directory")
    ca_hash, login = parse_token(token.read_text().strip(), "server")
    url = settings["etcd-server"] or "https://127.0.0.1:6443"
    wanted = {"name": settings["name"] or "on-demand", "dir": settings["etcd-snapshot-dir"]}
    wanted |= {"compress": settings["etcd-snapshot-compress"], "s3": settings["etcd-s3"]}
    # k3s waits two minutes for this one.
    status, answer = request(f"{url}/db/snapshot", tls(trust(url, ca_hash)), "POST", wanted, login=login, timeout=120)
    if status != 200:
        raise Fatal(f"see server log for details: {answer}")
    log("info", f"Snapshot {json.loads(answer)['created']} saved.")


def save(settings, datastore, wanted):
    if wanted["s3"]:
        raise Fatal("the stand-in has no S3 client")
    default = settings.data / "server/db/snapshots"
    directory = Path(wanted["dir"] or default)
    if directory == default:
        directory.mkdir(mode=0o700, exist_ok=True)
    if not directory.is_dir():
        raise Fatal(f"failed to get etcd-snapshot-dir: stat {directory}: no such file or directory")
    path = directory / f"{wanted['name']}-{settings.name}-{time.time():.0f}"
    identity = {"cacert": "server-ca.crt", "cert": "client.crt", "key": "client.key"}
    options = [f"--{flag}={datastore.tls / name}" for flag, name in identity.items()]
    _tool("etcdctl", f"--endpoints={datastore.url}", *options, "snapshot", "save", path)
    if not (wanted["compress"] or settings["etcd-snapshot-compress"]):
        return path.name
    with zipfile.ZipFile(f"{path}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(path, path.name)
    path.unlink()
    return f"{path.name}.zip"


def restore(settings, datastore):
    """The member's directory is made anew, beside the old one."""
    path = Path(settings["cluster-reset-restore-path"])
    if settings["etcd-s3"]:
        raise Fatal("failed to initialize S3 client")
    if not path.is_file():
        raise Fatal(f"etcd: snapshot path does not exist: {path}")
    if datastore.directory.exists():
        datastore.directory.rename(f"{datastore.directory}-old-{time.time():.0f}")
    member = (f"--initial-cluster=default={datastore.peer_url}", f"--initial-advertise-peer-urls={datastore.peer_url}")
    _tool("etcdutl", "snapshot", "restore", path, f"--data-dir={datastore.directory}", *member)


def _tool(name, *arguments):
    done = subprocess.run([PROGRAMS / name, *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        raise Fatal(done.stderr.strip().splitlines()[-1])
