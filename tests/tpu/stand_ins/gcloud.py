"""A gcloud whose cloud is the folder $CLOUD. It knows only flags that Google's reference lists.

It is started hundreds of times, so its most common calls do without json and glob, which are slow
to import.
"""

import marshal
import os
import sys

CLOUD = os.environ["CLOUD"]
WORKER = os.environ.get("WORKER")
REQUESTS = "compute tpus queued-resources"

# Each command's count of operands, required flags and other flags. "=" marks those with a value.
# docs/launching.md names the pages that they come from.
COMMANDS = {
    "config get": (1, "", ""),
    f"{REQUESTS} create": (
        1,
        "--zone= --node-id= --accelerator-type= --runtime-version=",
        "--spot --valid-until-time= --metadata-from-file=",
    ),
    f"{REQUESTS} list": (0, "--zone=", ""),
    f"{REQUESTS} delete": (1, "--zone=", "--force --async"),
    "storage cp": (2, "", ""),
    "storage cat": (1, "", ""),
    "storage ls": (1, "", ""),
}
EVERYWHERE = "--project= --quiet --format="


def fail(message):
    sys.exit(f"Working...\nERROR: (gcloud.stand-in) {message}")


def read(path):
    with open(path, "rb") as file:
        return file.read()


def write(path, content):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with open(f"{CLOUD}/partial-{os.getpid()}", "wb") as file:
        file.write(content)
    os.replace(file.name, path)


def local(url):
    if url.startswith("gs://") and not os.path.isdir(f"{CLOUD}/buckets/{url.split('/')[2]}"):
        fail(f"gs://{url.split('/')[2]} not found: 404.")
    return url.replace("gs://", f"{CLOUD}/buckets/")


def matching(pattern):
    start, end = local(pattern).split("*")[0], pattern.split("*")[-1].split("/")[-1]
    walk = os.walk(os.path.dirname(start))
    paths = sorted(f"{at}/{name}" for at, _, names in walk for name in names if name.endswith(end))
    if not paths:
        fail(f"The following URLs matched no objects or files:\n{pattern}")
    return [path.replace(f"{CLOUD}/buckets/", "gs://") for path in paths]


def get(flags, name):
    print({"project": "my-project"}[name])


def create(flags, name):
    import json

    path = f"{CLOUD}/requests/{name}"
    if os.path.exists(path):
        fail(f"ALREADY_EXISTS: Resource '{name}' already exists")
    files = dict(pair.split("=") for pair in flags["--metadata-from-file="].split(","))
    metadata = {key: read(file).decode() for key, file in files.items()}
    if any(len(value) > 256 * 1024 for value in metadata.values()):
        fail("a metadata value is over 256 KB")
    resource = {
        "name": f"projects/my-project/locations/{flags['--zone=']}/queuedResources/{name}",
        "state": {"state": "WAITING_FOR_RESOURCES"},
        "tpu": {"nodeSpec": [{"node": {"metadata": metadata}}]},
    }
    write(path, json.dumps(resource).encode())


def list_(flags):
    assert flags["--format="] == "json"
    print("[", ",".join(read(file).decode() for file in os.scandir(f"{CLOUD}/requests")), "]")


def delete(flags, name):
    import json

    path = f"{CLOUD}/requests/{name}"
    if not os.path.exists(path):
        fail(f"NOT_FOUND: Resource '{name}' was not found")
    resource = json.loads(read(path))
    state = resource["state"]["state"]
    if state == "PROVISIONING" or (state == "ACTIVE" and "--force" not in flags):
        fail(f"FAILED_PRECONDITION: a request that is {state} can't be deleted")
    write(path, json.dumps({**resource, "state": {"state": "DELETING"}}).encode())


def cp(flags, source, destination):
    write(local(destination), read(local(source)))


def cat(flags, pattern):
    for url in matching(pattern):
        sys.stdout.buffer.write(read(local(url)))


def ls(flags, pattern):
    print(*matching(pattern), sep="\n")


def main(arguments):
    words = [word for word in arguments if not word.startswith("-")]
    flags = {a + b: c for a, b, c in (w.partition("=") for w in arguments if w.startswith("-"))}
    call = " ".join(["worker" if WORKER else "laptop", *words])
    with open(f"{CLOUD}/calls", "a") as calls:
        calls.write(f"{[call, flags]}\n")

    words = words[1:] if words[0] == "alpha" else words
    command = next(name for name in COMMANDS if name.split() == words[: len(name.split())])
    count, required, optional = COMMANDS[command]
    operands = words[len(command.split()) :]
    allowed = f"{required} {optional} {EVERYWHERE}".split()
    if len(operands) != count or not set(required.split()) <= set(flags) <= set(allowed):
        write(f"{CLOUD}/misuse", " ".join(arguments).encode())
        fail(f"unrecognized arguments: {arguments}")
    for start, message in marshal.loads(read(f"{CLOUD}/faults")).items():
        if call.startswith(start):
            fail(message)
    verbs = {verb.__name__.strip("_"): verb for verb in (get, create, list_, delete, cp, cat, ls)}
    verbs[command.split()[-1]](flags, *operands)


main(sys.argv[1:])
