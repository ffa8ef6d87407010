"""Random files of alike blocks, and two sides' changes to them. Their names give the right merge."""

import random
from dataclasses import dataclass, replace

# In each, NAME is what tells the blocks apart. A line with ARG may be edited, and one with ? may be added or removed.
FORMATS = {
    "functions": "\nfunc (s *Server) NAME(w, rARG) {\n\tctx := r.Context(ARG)\n\tuser := userFrom(ctxARG)\n"
    "?\ttrace(ctx)\n\tlog.Info(userARG)\n?\tmustBeAdmin(user)\n"
    "\tdefer r.Close(ARG)\n\tbody := read(rARG)\n\ts.doNAME(bodyARG)\n}\n",
    "cases": "\tcase NAME:\n\t\tmu.Lock(ARG)\n?\t\tcount++\n\t\tflush(queueARG)\n\t\tmu.Unlock(ARG)\n"
    "?\t\taudit(event)\n\t\tnotify(watchersARG)\n\t\treturn nil\n",
    "table": '\t\t{\n\t\t\tdesc: "NAME",\n\t\t\tuser: adminARG,\n?\t\t\tdryRun: true,\n\t\t\tverb: "get"ARG,\n'
    "\t\t\tcode: 200ARG,\n?\t\t\tskip: true,\n\t\t\twant: allowedARG,\n\t\t},\n",
    "statements": "\n\tNAME := newInformer(ARG)\n\tgate.Wait(ARG)\n?\tgate.Check()\n\tcount.Inc(ARG)\n"
    "\tlog.Flush(ARG)\n?\tsleep(delay)\n\tqueue.Drain(ARG)\n\tstart(NAMEARG)\n",
    "fields": "\n\t// +optionalARG\n?\t// +nullable\n\t// +minimum=1ARG\n\t// +maximum=9ARG\n?\t// +default=3\n"
    "\t// +format=int32ARG\n\tNAME intARG\n",
    "containers": "- name: NAME\n  image: NAME:1ARG\n  security:\n    user: 0ARG\n?    privileged: true\n"
    "    readOnly: trueARG\n?    group: 5\n  pull: AlwaysARG\n  tty: falseARG\n",
    "rules": "- apiGroups:\n  - core\n  resources:\n  - NAME\n?  - events\n  verbs:\n  - getARG\n?  - delete\n"
    "  - listARG\n  - patchARG\n?  - update\n  - watchARG\n",
    "documents": "---\nkind: Pod\nmetadata:\n  name: NAME\nspec:\n  hostPID: falseARG\n?  hostIPC: true\n"
    "  dnsPolicy: DefaultARG\n  priority: 5ARG\n?  hostNetwork: true\n  restart: NeverARG\n",
    "stages": "FROM alpineARG AS NAME\nWORKDIR /ARG\n?RUN apk upgrade\nCOPY out binARG\nUSER rootARG\n?ENV DEBUG=1\n"
    'EXPOSE 80ARG\nENTRYPOINT ["NAME"ARG]\n\n',
    "sections": "[NAME]\nenabled = trueARG\n?verify = false\ntimeout = 30ARG\nretries = 3ARG\n?debug = true\n"
    "level = infoARG\n\n",
    "tables": '[[service]]\nname = "NAME"\n\nenabled = trueARG\n?verify = false\ntimeout = 30ARG\nretries = 3ARG\n'
    "?debug = true\nlevel = infoARG\n\n",
    "chapters": "## NAME\n\nInstall the binary.ARG\n?Check its signature.\nWrite the settings.ARG\nStart the unit.ARG\n"
    "?Open the port.\nRead the log.ARG\n\n",
}
_FRAMES = {
    "functions": "package p\nBLOCKS",
    "cases": "func Handle() error {\n\tswitch kind {\nBLOCKS\t}\n}\n",
    "table": "func Test() {\n\tfor _, c := range []testCase{\nBLOCKS\t} {\n\t\trun(c)\n\t}\n}\n",
    "statements": "func Start() {\n\tbegin()\nBLOCKS}\n",
    "fields": "type Spec struct {\n\tMeta\nBLOCKS}\n",
    "containers": "containers:\nBLOCKS",
    "rules": "kind: Role\nrules:\nBLOCKS",
}
_NAMES = ("Pods", "Nodes", "Secrets", "Leases", "Jobs", "Roles", "Quotas", "Routes")


@dataclass(frozen=True)
class _Block:
    name: str
    # For each line of the format, its argument, or None if it is absent.
    values: tuple


class Merge:
    """The `base`, a side that is `changing` a block, one that is `rearranging` them, and the `right` result."""

    def __init__(self, seed):
        self._random = pick = random.Random(seed)
        self.format = pick.choice(sorted(FORMATS))
        self._lines = FORMATS[self.format].splitlines(keepends=True)
        names = pick.sample(_NAMES, len(_NAMES))
        base = [self._new(names.pop()) for _ in range(pick.randint(1, 4))]
        own, slot = pick.choice(base), pick.choice(self._slots())
        changed = self._edited(own, slot, ", mine")
        others = list(base)
        for _ in range(pick.randint(1, 4)):
            action, at = pick.choice(("add", "add", "edit", "edit", "move", "remove")), pick.randrange(len(others))
            if action == "add":
                others.insert(pick.randint(0, len(others)), self._new(names.pop()))
            elif action == "edit":
                others[at] = self._edited(others[at], pick.choice([one for one in self._slots() if one != slot]), ", x")
            elif action == "move":
                others.insert(pick.randrange(len(others)), others.pop(at))
            elif others[at].name != own.name:
                del others[at]
        right = [self._edited(block, slot, ", mine") if block.name == own.name else block for block in others]
        changing = [changed if block is own else block for block in base]
        self.base, self.changing, self.rearranging, self.right = map(self._text, (base, changing, others, right))

    def _slots(self):
        return [at for at, line in enumerate(self._lines) if "ARG" in line or line.startswith("?")]

    def _new(self, name):
        is_absent = [line.startswith("?") and self._random.random() < 0.7 for line in self._lines]
        return _Block(name, tuple(None if absent else "" for absent in is_absent))

    def _edited(self, block, slot, argument):
        old = block.values[slot]
        new = ("" if old is None else None) if self._lines[slot].startswith("?") else old + argument
        return replace(block, values=(*block.values[:slot], new, *block.values[slot + 1 :]))

    def _text(self, blocks):
        text = "".join(
            line.removeprefix("?").replace("ARG", value).replace("NAME", block.name)
            for block in blocks
            for line, value in zip(self._lines, block.values, strict=True)
            if value is not None
        )
        return _FRAMES.get(self.format, "BLOCKS").replace("BLOCKS", text).encode()
