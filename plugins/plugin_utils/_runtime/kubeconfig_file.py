"""The kubeconfig on the controller."""

import base64
import hashlib
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

import yaml
from cryptography import x509

from ...module_utils._host import files
from ...module_utils._host.errors import SlipwayError
from ...module_utils._kube import kubeconfig
from ...module_utils._kube.admin_certificate import AdminCertificateFacts
from .._model.cluster import Cluster
from .._model.step import KubeconfigArgs
from .._values.problems import Problems


def _load(path: Path) -> dict[str, Any]:
    try:
        config = yaml.safe_load(files.read_text(path) or "") or {}
    except (yaml.YAMLError, OSError):
        config = None
    if not isinstance(config, dict) or config.get("kind", "Config") != "Config":
        raise SlipwayError(f"{path} is not a readable kubeconfig, and is left alone. Set slipway_kubeconfig.")
    return config


def _identity(entry: dict[str, Any]) -> str:
    return hashlib.sha256(base64.b64decode(entry.get("certificate-authority-data", ""))).hexdigest()


def _spare_name(name: str, entry: dict[str, Any]) -> str:
    return f"{name}-{_identity(entry)[:12]}"


def check_destination(cluster: Cluster, problems: Problems) -> None:
    """A context of our name must be this cluster's, or that of the one which was at its address before."""
    try:
        existing = kubeconfig.cluster_named(_load(cluster.kubeconfig_path), cluster.name)
    except SlipwayError as error:
        problems.error(str(error))
        return
    if not existing or not cluster.primary or _identity(existing) == cluster.primary.member.cluster:
        return
    # With no address of its own, a cluster is named by whichever server answered last.
    addresses = {cluster.api_url, *(cluster.api_url_at(host.node_ip) for host in cluster.servers)}
    if existing.get("server") not in addresses:
        problems.error(
            f"In {cluster.kubeconfig_path} the name {cluster.name} stands for another cluster, at "
            f"{existing.get('server')}. Check the hosts' addresses. If they are right, set slipway_kubeconfig to "
            "another file, or rename that context."
        )
    elif cluster.converges:
        problems.warn(
            f"In {cluster.kubeconfig_path} the name {cluster.name} stands for an earlier cluster at this address. Its "
            f"context is kept as {_spare_name(cluster.name, existing)}."
        )


def _expiry(certificate: x509.Certificate) -> datetime:
    """Debian 12's cryptography has only the older property, of which newer ones warn."""
    aware: datetime | None = getattr(certificate, "not_valid_after_utc", None)
    return aware or certificate.not_valid_after.replace(tzinfo=timezone.utc)


def _serves_as_well(kept: dict[str, Any], offered: dict[str, Any], *, renewing: bool) -> bool:
    """Each server has an admin certificate of its own, and which server leads can differ from run to run."""
    try:
        old, new = (
            x509.load_pem_x509_certificate(base64.b64decode(user["client-certificate-data"]))
            for user in (kept, offered)
        )
    except (KeyError, ValueError):
        return False
    month = timedelta(days=30)
    enough = _expiry(new) if renewing else max(_expiry(new) - month, datetime.now(timezone.utc) + month)
    lasts = _expiry(old) >= enough
    return lasts and "client-key-data" in kept and (old.issuer, old.subject) == (new.issuer, new.subject)


def save(args: KubeconfigArgs, admin_kubeconfig: bytes, *, check_mode: bool) -> bool:
    """Merge the server's admin credentials into the controller's file, and say whether that changes anything."""
    return _merge(args, *kubeconfig.credentials(yaml.safe_load(admin_kubeconfig)), check_mode=check_mode)


def is_current(args: KubeconfigArgs, seen: AdminCertificateFacts) -> bool:
    """Say whether `save` would change nothing, which the certificates tell without the admin's key."""
    if len(seen) < 2:
        return False
    cluster, user = ({key: seen[key]} for key in ("certificate-authority-data", "client-certificate-data"))
    return not _merge(args, cluster, {**user, "client-key-data": "unknown"}, check_mode=True)


def _merge(args: KubeconfigArgs, cluster: dict[str, Any], user: dict[str, Any], *, check_mode: bool) -> bool:
    context, path = args["context"], args["path"].resolve()
    before = _load(path)
    existing, kept = kubeconfig.cluster_named(before, context), kubeconfig.admin_of(before, context)
    after = before
    if existing and _identity(existing) != _identity(cluster):
        after = kubeconfig.renamed(before, context, _spare_name(context, existing))
    elif _serves_as_well(kept, user, renewing=args["renewing"]):
        user = kept
    # How this machine reaches the API, such as through a bastion, is the user's setting.
    route = {key: value for key, value in (existing or {}).items() if key == "proxy-url"}
    after = kubeconfig.merged(after, context, cluster={**cluster, **route, "server": args["server"]}, user=user)
    if after == before and path.stat().st_mode & 0o777 == 0o600:
        return False
    if not check_mode:
        files.write_text(path, yaml.safe_dump(after), mode=0o600)
    return True
