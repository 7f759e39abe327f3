"""k8s/ as kustomize builds it, before a real API server. There is no node, so no pod runs."""

import itertools
import secrets
import ssl
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
import yaml

from benchmarks.servers import free_ports
from framescout.settings import Settings

ROOT = Path(__file__).parents[2]
MODEL_ROLES = {"retrieval", "keyframes", "worker"}
SERVERS = MODEL_ROLES | {"gateway"}
PODS = "/api/v1/namespaces/framescout/pods"


@pytest.fixture(scope="module")
def api(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kubernetes")
    etcd, peer, server = (f"127.0.0.1:{port}" for port in free_ports(3))
    token = secrets.token_hex()
    (folder / "tokens.csv").write_text(f"{token},operator,1,system:masters\n")
    subprocess.run([program("openssl"), "genrsa", "-out", folder / "accounts.key"], check=True)
    commands = [
        f"etcd --data-dir=etcd --listen-client-urls=http://{etcd} --advertise-client-urls=http://{etcd}"
        f" --listen-peer-urls=http://{peer} --initial-advertise-peer-urls=http://{peer}"
        f" --initial-cluster=default=http://{peer}",
        f"kube-apiserver --etcd-servers=http://{etcd} --cert-dir=. --token-auth-file=tokens.csv"
        f" --bind-address=127.0.0.1 --secure-port={server.partition(':')[2]}"
        " --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --service-account-issuer=tests"
        " --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key"
        # No controller runs that would make the namespace's default account.
        " --disable-admission-plugins=ServiceAccount",
    ]
    with ExitStack() as stack:
        log = stack.enter_context((folder / "log").open("w"))
        for name, *arguments in map(str.split, commands):
            process = subprocess.Popen([program(name), *arguments], cwd=folder, stdout=log, stderr=log)
            stack.callback(stack.enter_context(process).kill)

        deadline = time.monotonic() + 180
        while True:
            try:
                client = httpx.Client(
                    base_url=f"https://{server}",
                    headers={"Authorization": f"Bearer {token}"},
                    verify=ssl.create_default_context(cafile=folder / "apiserver.crt"),
                    timeout=60,
                )
                stack.enter_context(client).get("/readyz").raise_for_status()
                break
            except (OSError, httpx.HTTPError):
                assert process.poll() is None, (folder / "log").read_text()
                assert time.monotonic() < deadline, (folder / "log").read_text()
                time.sleep(0.5)
        yield client


@pytest.fixture(scope="module")
def build(program):
    def objects(folder):
        return list(yaml.safe_load_all(subprocess.check_output([program("kustomize"), "build", folder])))

    return objects


@pytest.fixture(scope="module", params=["cpu", "gpu"])
def overlay(request, build):
    return build(ROOT / "k8s/overlays" / request.param)


def named(objects, *kinds):
    return {one["metadata"]["name"]: one for one in objects if one["kind"] in kinds}


def templates(objects, kinds=("Deployment", "Job")):
    return {name: owner["spec"]["template"] for name, owner in named(objects, *kinds).items()}


def selected(objects, labels):
    """The roles whose pods have these labels."""
    pods = templates(objects)
    return {name for name, pod in pods.items() if labels.items() <= pod["metadata"]["labels"].items()}


def apply(api, one, **options):
    """What `kubectl apply --server-side` does. An unknown field fails, and so does any warning."""
    group = "/api/v1" if one["apiVersion"] == "v1" else f"/apis/{one['apiVersion']}"
    kind = next(kind for kind in api.get(group).json()["resources"] if kind["kind"] == one["kind"])
    scope = f"/namespaces/{one['metadata']['namespace']}" if kind["namespaced"] else ""
    reply = api.patch(
        f"{group}{scope}/{kind['name']}/{one['metadata']['name']}",
        params={"fieldManager": "tests", "fieldValidation": "Strict", **options},
        headers={"Content-Type": "application/apply-patch+yaml"},
        content=yaml.safe_dump(one),
    )
    assert reply.is_success, reply.text
    assert reply.headers.get_list("Warning") == []


def pod_from(template):
    metadata = template["metadata"] | {"name": "trial", "namespace": "framescout"}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}


def assert_accepted(api, objects):
    apply(api, named(objects, "Namespace")["framescout"])
    # The standard is enforced on pods alone, and only warns about what would make them.
    for one in [*objects, *map(pod_from, templates(objects).values())]:
        apply(api, one, dryRun="All")


def test_the_api_server_accepts_every_object_and_pod(api, overlay):
    assert set(templates(overlay)) == SERVERS | {"migrate"}
    assert_accepted(api, overlay)


def test_the_namespace_refuses_a_pod_below_the_restricted_standard(api, overlay):
    apply(api, named(overlay, "Namespace")["framescout"])
    pod = pod_from(templates(overlay)["worker"])
    reply = api.post(PODS, json=pod | {"spec": pod["spec"] | {"securityContext": {}}})
    assert reply.status_code == 403
    assert 'violates PodSecurity "restricted' in reply.json()["message"]


def test_the_manuals_own_overlay_is_accepted(api, build, tmp_path):
    manual = (ROOT / "docs/deployment.md").read_text()
    (tmp_path / "k8s").symlink_to(ROOT / "k8s")
    (tmp_path / "site").mkdir()
    example = manual.partition("```yaml\n# site/kustomization.yaml\n")[2].partition("```")[0]
    (tmp_path / "site/kustomization.yaml").write_text(example)
    objects = build(tmp_path / "site")

    assert_accepted(api, objects)
    assert "example.com" not in yaml.safe_dump(objects)
    (settings,) = named(objects, "ConfigMap").values()
    assert {"FRAMESCOUT_SPEECH_MODEL", "FRAMESCOUT_RETRIEVAL_URL"} <= set(settings["data"])
    for role in MODEL_ROLES:
        shared = {"name": "models", "persistentVolumeClaim": {"claimName": "models"}}
        assert shared in templates(objects)[role]["spec"]["volumes"]


def test_only_the_gpu_overlay_asks_for_gpus_and_only_where_models_run(build):
    def gpus(name):
        return {
            (role, container["image"].rpartition("/")[2].partition(":")[0], count)
            for role, pod in templates(build(ROOT / "k8s/overlays" / name)).items()
            for container in pod["spec"]["containers"]
            if (count := container["resources"]["requests"].get("nvidia.com/gpu"))
        }

    assert gpus("cpu") == set()
    assert gpus("gpu") == {(role, "framescout-cuda", 1) for role in MODEL_ROLES}


def test_pods_run_the_commands_and_settings_that_compose_does(overlay):
    """The other tests of this folder run those."""
    compose = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    (settings,) = named(overlay, "ConfigMap").values()
    for role, pod in templates(overlay).items():
        assert pod["spec"]["containers"][0]["args"] == compose[role]["command"]
        assert settings["data"].items() <= compose[role]["environment"].items()
    assert {name.removeprefix("FRAMESCOUT_").lower() for name in settings["data"]} <= set(
        Settings.model_fields
    )
    assert not named(overlay, "Secret")


def test_each_url_leads_to_its_role(overlay):
    (settings,) = named(overlay, "ConfigMap").values()
    for role in ("retrieval", "keyframes"):
        url = urlsplit(settings["data"][f"FRAMESCOUT_{role.upper()}_URL"])
        service = named(overlay, "Service")[url.hostname]["spec"]
        (port,) = service["ports"]
        listening = templates(overlay)[role]["spec"]["containers"][0]["ports"]
        assert (selected(overlay, service["selector"]), port["port"]) == ({role}, url.port)
        assert listening == [{"name": port["targetPort"], "containerPort": url.port}]


def test_each_server_is_probed_scaled_and_kept_up(overlay):
    for role in SERVERS:
        (container,) = templates(overlay)[role]["spec"]["containers"]
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            assert container[probe]["httpGet"]["port"] == container["ports"][0]["name"]
        assert named(overlay, "HorizontalPodAutoscaler")[role]["spec"]["scaleTargetRef"]["name"] == role
        assert "replicas" not in named(overlay, "Deployment")[role]["spec"]  # or applying would undo scaling
        budget = named(overlay, "PodDisruptionBudget")[role]["spec"]
        assert selected(overlay, budget["selector"]["matchLabels"]) == {role}


def test_the_network_policies_let_through_only_the_calls_that_are_made(overlay):
    def allowed(role, direction, side, peer, port):
        return any(
            {"port": port} in rule["ports"]
            and (side not in rule or any(peer in pods(entry) for entry in rule[side]))
            for policy in named(overlay, "NetworkPolicy").values()
            if role in pods(policy["spec"])
            for rule in policy["spec"].get(direction, [])
        )

    def pods(entry):
        return (
            selected(overlay, entry["podSelector"].get("matchLabels", {})) if "podSelector" in entry else ()
        )

    ports = {
        role: pod["spec"]["containers"][0]["ports"][0]["containerPort"]
        for role, pod in templates(overlay, ["Deployment"]).items()
    }
    assert {
        (caller, called)
        for caller, called in itertools.product(templates(overlay), ports)
        if caller != called
        and allowed(caller, "egress", "to", called, ports[called])
        and allowed(called, "ingress", "from", caller, ports[called])
    } == {("gateway", "retrieval"), ("gateway", "keyframes"), ("keyframes", "retrieval")}
    outside = {role for role, port in ports.items() if allowed(role, "ingress", "from", "outside", port)}
    assert outside == {"gateway"}
