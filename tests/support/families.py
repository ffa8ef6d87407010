"""Random families of objects on a real server, and ways to compare them."""

from support.objects import CONFIG_MAP, HOLD, SECRET, ref


def random_family(kube, random, size, *, finalizers=(), is_tree=False):
    """Create objects that own each other, with shared dependents and a cycle. Return them, the top owner first.

    Some get one of the `finalizers`. A tree has no shared dependent and no cycle.
    """
    family = []
    for number in range(size):
        # A few have no owner, and keep alive what they share with the others.
        count = (
            0 if number == 0 or random.random() < 0.1 else min(number, random.choice((1, 1, 1, 1 if is_tree else 2)))
        )
        owners = [ref(owner, block=random.random() < 0.6) for owner in random.sample(family[-6:], count)]
        own = [random.choice(finalizers)] if finalizers and number and random.random() < 0.15 else []
        kind, field = random.choice(((CONFIG_MAP, "data"), (SECRET, "stringData")))
        fields = {field: {"text": f"número {random.random()}\n"}}
        family.append(
            kube.make(
                *owners,
                kind=CONFIG_MAP if number == 0 else kind,
                name=f"o{number}",
                finalizers=own,
                **(fields if number else {}),
            )
        )
    if not is_tree:
        family[0] = kube.patch(family[0], ownerReferences=[ref(random.choice(family[1:]), block=True)])
    return family


def by_name(kube):
    """Return the ConfigMaps and Secrets of a client's namespace, by name."""
    lists = {kind: kube.call("GET", kube.collection(kind, kube.namespace))["items"] for kind in (CONFIG_MAP, SECRET)}
    return {
        item["metadata"]["name"]: item | {"apiVersion": kind[0], "kind": kind[1]}
        for kind, items in lists.items()
        for item in items
    }


def release_holds(kube):
    """Act as the controller behind the finalizer HOLD. Return the names of the objects that it has let go."""
    metadata = {name: item["metadata"] for name, item in by_name(kube).items()}
    held = {name for name, meta in metadata.items() if "deletionTimestamp" in meta and HOLD in meta["finalizers"]}
    for name, item in by_name(kube).items():
        if name in held:
            kube.patch(item, finalizers=[each for each in item["metadata"]["finalizers"] if each != HOLD])
    return held
