"""snapshot.yml and restore.yml on one server, with a datastore of 100 MiB and of 1 GiB."""

import shutil

from .bench import Bench

_TLS = "/var/lib/rancher/k3s/server/tls/etcd"
# Outside /registry, or the API server would keep it all in memory. Random, so that it does not compress.
_FILL = f"""
for number in $(seq $first $last); do
    head -c 1048576 /dev/urandom | /opt/lab/bin/etcdctl --endpoints=https://127.0.0.1:2379 --command-timeout=60s \\
        --cacert={_TLS}/server-ca.crt --cert={_TLS}/client.crt --key={_TLS}/client.key put /bench/$number || exit
done
"""


def run(bench: Bench) -> None:
    # etcd takes more than 4 GB as it starts on the larger one.
    bench.build_k3s(2, servers=1, memory="12g")
    folder, filled = bench.lab.directory / "snapshots", 0
    for mib in (100, 1024):
        bench.lab.exec("server1", f"first={filled + 1} last={mib}\n{_FILL}")
        filled = mib
        for _ in bench.runs:
            folder.mkdir()
            saving = {"slipway_snapshot_dest": str(folder)}
            name, against = f"snapshot.yml, {mib} MiB", "snapshot.yml, 100 MiB"
            bench.time(name, "playbooks/snapshot.yml", against=against, variables=saving)
            (path,) = folder.iterdir()
            restoring = {"slipway_restore_from": str(path), "slipway_confirm": "lab"}
            name, against = f"restore.yml, {mib} MiB", "restore.yml, 100 MiB"
            bench.time(name, "playbooks/restore.yml", against=against, variables=restoring, changes=True)
            shutil.rmtree(folder)
            # Each restore sets a copy aside, and the disk is the machine's own.
            bench.lab.exec("server1", "rm -f /var/backups/slipway/*.tar*")
