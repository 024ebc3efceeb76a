"""Lists what the program offers. Each function gives the items of some subjects.

Those that take a server want the database of sample.py.
"""

import re
from collections import defaultdict

from tests.e2e import events
from tests.e2e.harness import ROOT
from tests.e2e.test_metrics import Metrics
from tests.releases import sample

STATE_LISTS = ("actors", "jobs", "nodes", "placement_groups", "workers", "tasks", "objects")
RAY_ROUTES = (
    *(f"/api/v0/{name}" for name in (*STATE_LISTS, "runtime_envs", "cluster_events")),
    *(f"/api/v0/{name}/summarize" for name in ("actors", "tasks", "objects")),
    *("/api/v0/cluster_metadata", "/api/v0/logs/file", "/api/version"),
    *("/api/jobs/", "/api/jobs/{job}", "/api/jobs/{job}/logs", "/jobs", "/jobs/{job}"),
    *("/api/train/v2/runs/v1", "/api/train/v2/runs"),
    *("/logical/actors", "/logical/actors/{actor}", "/nodes", "/nodes/{node}"),
    *("/api/gcs_healthz", "/api/authentication_mode", "/timezone", "/api/data/datasets/{job}"),
    *("/usage_stats_enabled", "/cluster_id", "/api/cluster_status"),
    *("/api/grafana_health", "/api/prometheus_health"),
)
RAY_PARAMETERS = (
    *("limit", "detail", "exclude_driver", "filter_keys", "filter_predicates", "filter_values"),
    *("summary_by", "view", "ids", "filename"),
)
RAY_QUERIES = {  # what a route needs, to answer in full
    "/jobs": "view=summary",
    "/nodes": "view=summary",
    "/api/v0/logs/file": "filename=job-driver-{submission}.log",
} | {f"/api/v0/{name}": "detail=1" for name in STATE_LISTS}

OTHER_READS = (
    *("version", "whoami", "failures", "insights/failures", "insights/hosts", "insights/usage"),
    *(f"compare?run_id={sample.CRASHED},labelled", *sample.OF_THE_CRASH),
)

# A body for each write, in an order in which all succeed.
WRITES = {
    "POST /api/v1/events": ("?cluster=new", [events.actor(1), {"timestamp": "never"}]),
    "POST /api/v1/runs": ("", {"id": "new", "name": "new", "lease_s": 60}),
    "POST /api/v1/runs/{id}/attempts": ("", {"id": "new", "workers": [{"world_rank": 0}]}),
    "PATCH /api/v1/attempts/{id}": ("", {"workers": [{"world_rank": 1}]}),
    "PATCH /api/v1/runs/{id}": ("", {"labels": {"team": "a"}}),
    "POST /api/v1/runs/{id}/lines": ("", b"a line\n"),
    "POST /api/v1/runs/{id}/metrics": ("", {"step": 1, "metrics": {"loss": 1}}),
    "POST /api/v1/runs/{id}/checkpoints": ("", {"step": 1, "path": "/checkpoints/1"}),
    "POST /api/v1/runs/{id}/heartbeat": ("", None),
    "POST /api/v1/runs/{id}/abort": ("", None),
    "POST /api/v1/clusters/{id}/end": ("", None),
    "DELETE /api/v1/clusters/{id}": ("", None),
    "POST /api/v1/prune": ("?retain=20000d&dry_run=true", None),
}

JSON_TYPES = {
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    dict: "object",
    list: "array",
}
# Some keys are data, and in some objects all are.
DATA_KEY = re.compile(r"[0-9a-f]{8,}|.*\W.*")
FREE_FORM = re.compile(
    r"\.(labels|metadata|config|last_result|\w*metrics|args|data_context|run_settings|usedResources|runtime_env\w*|\w*resource(s|_hours|sTotal)\w*)$"
)


def add_members(members, value, path):
    """Notes the members of each object within `value`, and their types, under its path."""
    if isinstance(value, list):
        for item in value:
            add_members(members, item, f"{path}[]")
    elif isinstance(value, dict) and not FREE_FORM.search(path):
        for key, item in value.items():
            is_keyed_by_data = path.endswith(".summary") or DATA_KEY.fullmatch(key)
            name = "*" if is_keyed_by_data else key
            members[path].add(name if item is None else f"{name}={JSON_TYPES[type(item)]}")
            add_members(members, item, f"{path}.{name}")


def shape(reply):
    if "json" not in reply.headers.get_content_type():
        return reply.status, reply.body
    members = defaultdict(set)
    add_members(members, reply.json(), "")
    return reply.status, members


def operations(server):
    """The query parameters of each of our routes. openapi_test.c holds the document to be true."""
    document = server.get("/api/v1/openapi.json")
    shared = document["components"]["parameters"]
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            given = operation.get("parameters", [])
            given = [shared[x["$ref"].rpartition("/")[2]] if "$ref" in x else x for x in given]
            yield f"{method.upper()} {path}", [x["name"] for x in given if x["in"] == "query"]


def ray_urls(server):
    """For each of Ray's routes, a URL in each cluster that has records for it."""
    for name in ("core", "prod"):
        for cluster in server.records("clusters", name=name):
            first = {
                kind: min(server.records(kind, cluster=cluster["id"]), key=lambda x: x["id"])
                for kind in ("actors", "nodes")
            }
            jobs = server.records("jobs", cluster=cluster["id"], sort="id")
            ids = {
                "actor": first["actors"]["id"],
                "node": first["nodes"]["id"],
                "job": first["actors"]["job_id"],
                "submission": max(job["submission_id"] or "" for job in jobs),
            }
            for route in RAY_ROUTES:
                url = f"/clusters/{cluster['id']}{route}?{RAY_QUERIES.get(route, '')}"
                yield route, url.format_map(ids)


def routes(server):
    found = dict(operations(server))
    for kind in sample.LISTED + sample.EVIDENCE_KINDS:
        path = f"/api/v1/{kind}"
        fields = next(iter(server.get(path, limit=1)["items"]), ())
        found[f"GET {path}, filters"] = [
            name
            for name in fields
            if server.request("GET", f"{path}?{name}=&limit=1").status == 200
        ]

    # Ray's routes ignore a parameter that they do not know, so nonsense shows those that they do.
    for route, url in ray_urls(server):
        subject, path = f"GET {route}, as Ray", url.partition("?")[0]
        if subject not in found and (usual := shape(server.request("GET", url)))[0] != 404:
            needed = RAY_QUERIES.get(route, "").partition("=")[0]
            found[subject] = [f"status {usual[0]}"]
            for name in RAY_PARAMETERS:
                probe = f"{path}?{name}=%3F" if name == needed else f"{url}&{name}=%3F"
                if shape(server.request("GET", probe)) != usual:
                    found[subject].append(name)
    return found


def replies(server):
    """It writes to the database."""
    members = defaultdict(set)

    def note(subject, url, body=None):
        reply = server.request(subject.split()[0], url, body)
        if reply.status < 300 and "json" in reply.headers.get_content_type():
            add_members(members, reply.json(), f"{subject} ")

    for kind in sample.DETAILED + sample.EVIDENCE_KINDS:
        by_status = {(x["status"], bool(x["inferred"])): x for x in server.records(kind, sort="id")}
        for record in by_status.values():
            note(f"GET /api/v1/{kind}/{{id}}", sample.path_of(kind, record))
    for kind in sample.LISTED + sample.EVIDENCE_KINDS:
        note(f"GET /api/v1/{kind}", f"/api/v1/{kind}?limit=1000")
    summaries = (f"summary/{kind}" for kind in sample.SUMMARISED)
    for path in (*OTHER_READS, *summaries):
        note(f"GET /api/v1/{path.partition('?')[0]}", f"/api/v1/{path}")
    for path in ("/healthz", "/readyz"):
        note(f"GET {path}", path)
    for route, url in ray_urls(server):
        note(f"GET {route}", url)
    for subject, (query, body) in WRITES.items():
        note(subject, subject.split()[1].format(id="new") + query, body)
    add_members(members, server.expect(404, "GET", "/api/v1/runs/none").json(), "an error ")
    return {
        path.strip(): sorted(items - {item.partition("=")[0] for item in items if "=" in item})
        for path, items in members.items()
    }


def metrics(server):
    server.get("/api/v1/version")  # so that a request has been timed
    text = server.expect(200, "GET", "/metrics").body.decode()
    scraped = Metrics(text)
    found = {}
    for name, kind in re.findall(r"(?m)^# TYPE (\S+) (\S+)", text):
        series = scraped.select(f"{name}_bucket" if kind == "histogram" else name)
        labels = {label for labels, _ in series for label in labels}
        found[name] = [kind, *(f"label {label}" for label in sorted(labels))]
    return found


def options(case):
    found = {}
    for command in re.findall(r"(?m)^  (\w+)   *[A-Z]", case.cli("--help").stdout.decode()):
        text = case.cli(command, "--help").stdout.decode()
        found[command] = re.search(r"\[OPTION\]\.\.\.(.*)", text)[1].split()
        for name, value, meaning in re.findall(r"(?m)^  --(\S+)(?: (\S+))?  +(.*)", text):
            items = ["takes a value" if value else "flag"]
            items += [f"default {default}" for default in re.findall(r" \((\S+)\)$", meaning)]
            items += ["repeatable"] * ("repeatable" in meaning)
            if "RUNLEDGER_<OPTION>" in text:
                items.append(f"$RUNLEDGER_{name.upper().replace('-', '_')}")
            found[f"{command} --{name}"] = items + re.findall(r"\$[A-Z_]+", meaning)
    return found


def protobuf():
    """The numbers in proto/, from which the program's messages are compiled."""
    found = defaultdict(list)
    for path in sorted((ROOT / "proto").glob("*.proto")):
        scopes = []
        source = re.sub(r"//.*", "", path.read_text())
        for text, end in re.findall(r"([^{};]*)([{};])", source):
            words = re.sub(r",\s+", ",", text).split()
            if end == "{":
                scopes.append(None if words[0] == "oneof" else words[1])
            elif end == "}":
                scopes.pop()
            elif scopes and "=" in words:
                found[".".join(filter(None, scopes))].append(" ".join(words))
    return found
