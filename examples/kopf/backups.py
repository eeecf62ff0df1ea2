"""An ordinary kopf operator, which knows nothing of kreplay.

Each Backup gets a worker pod, and an entry in a catalog that lies in another namespace and so cannot be owned.

    pip install kopf
    kreplay test examples/kopf --controller 'kopf run --standalone -A examples/kopf/backups.py'

FLAW plants a bug that no test without faults shows, for `kreplay explore` to find:

    lost-work        it notes that a Backup has started before it starts it
    duplicate        it asks its cache whether there is a worker, and makes one with a generated name
    early-finalizer  it lets a Backup go first, and removes its entry afterwards
"""

import os
import ssl
from base64 import b64decode
from typing import Any

import aiohttp
import kopf

FLAW = os.environ.get("FLAW", "")
CATALOG = "/api/v1/namespaces/catalog/configmaps"
NUDGED = "kopf.zalando.org/nudged"
RETRY_SECONDS = 0.2


@kopf.on.login()
def login(**arguments: Any) -> kopf.ConnectionInfo | None:
    return kopf.login_with_kubeconfig(**arguments)


@kopf.on.startup()
async def configure(settings: kopf.OperatorSettings, memo: kopf.Memo, **_: Any) -> None:
    settings.networking.error_backoffs = [RETRY_SECONDS] * 5
    cluster = kopf.login_with_kubeconfig(settings=settings)
    assert cluster and cluster.ca_data, "KUBECONFIG has to hold a certificate authority and a token"
    trust = ssl.create_default_context(cadata=b64decode(cluster.ca_data).decode())
    headers = {"Authorization": f"Bearer {cluster.token}", "User-Agent": "backups"}
    memo.api = aiohttp.ClientSession(cluster.server, headers=headers, connector=aiohttp.TCPConnector(ssl=trust))


async def send(memo: kopf.Memo, method: str, path: str, body: object = None, harmless: int = 0) -> None:
    """Raises for any refusal but the `harmless` one, so that kopf calls the handler again."""
    media = "application/merge-patch+json" if method == "PATCH" else "application/json"
    async with memo.api.request(method, path, json=body, headers={"Content-Type": media}) as response:
        if response.status != harmless:
            response.raise_for_status()


@kopf.index("pods", labels={"backup": kopf.PRESENT})
async def workers(namespace: str | None, labels: kopf.Labels, name: str | None, **_: Any) -> dict[object, object]:
    return {(namespace, labels["backup"]): name}


@kopf.on.event("backups", annotations={NUDGED: kopf.ABSENT})
async def nudge(body: kopf.Body, patch: kopf.Patch, **_: Any) -> None:
    """Works around kopf 1.45. If the reply to adding its finalizer is lost, it calls no handler until another change."""
    if body.meta.get("finalizers") and not body.meta.deletion_timestamp:
        patch.meta.annotations[NUDGED] = "true"


@kopf.on.create("backups", backoff=RETRY_SECONDS)
@kopf.on.update("backups", backoff=RETRY_SECONDS)
async def reconcile(body: kopf.Body, memo: kopf.Memo, **arguments: Any) -> None:
    name, namespace = body.meta.name, body.meta.namespace
    entry = {"metadata": {"name": f"{namespace}.{name}"}, "data": {"keepDays": str(body.spec["keepDays"])}}
    await send(memo, "POST", CATALOG, entry, harmless=409)
    await send(memo, "PATCH", f"{CATALOG}/{namespace}.{name}", entry)

    if FLAW == "lost-work":
        if not body.status.get("started"):
            await note_start(body, memo)
            await start_worker(body, memo, {"name": name})
        return
    if FLAW != "duplicate":
        await start_worker(body, memo, {"name": name})
    elif (namespace, name) not in arguments["workers"]:
        await start_worker(body, memo, {"generateName": f"{name}-"})
    await note_start(body, memo)


async def start_worker(body: kopf.Body, memo: kopf.Memo, naming: dict[str, Any]) -> None:
    metadata = {**naming, "labels": {"backup": body.meta.name}, "ownerReferences": [kopf.build_owner_reference(body)]}
    container = {"name": "copy", "image": "example.com/copy:1", "args": [body.spec["source"]]}
    pod = {"metadata": metadata, "spec": {"containers": [container]}}
    await send(memo, "POST", f"/api/v1/namespaces/{body.meta.namespace}/pods", pod, harmless=409)


async def note_start(body: kopf.Body, memo: kopf.Memo) -> None:
    if not body.status.get("started"):
        path = f"/apis/example.com/v1/namespaces/{body.meta.namespace}/backups/{body.meta.name}/status"
        await send(memo, "PATCH", path, {"status": {"started": True}})


@kopf.on.delete("backups", backoff=RETRY_SECONDS)
async def finalize(body: kopf.Body, memo: kopf.Memo, **_: Any) -> None:
    if FLAW != "early-finalizer":
        await remove_entry(body, memo)


@kopf.on.event("backups", when=lambda **_: FLAW == "early-finalizer")
async def tidy_up(event: kopf.RawEvent, body: kopf.Body, memo: kopf.Memo, **_: Any) -> None:
    if event["type"] == "DELETED":
        await remove_entry(body, memo)


async def remove_entry(body: kopf.Body, memo: kopf.Memo) -> None:
    await send(memo, "DELETE", f"{CATALOG}/{body.meta.namespace}.{body.meta.name}", harmless=404)
