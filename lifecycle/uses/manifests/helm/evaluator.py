"""Running a template with what is known: a branch that the target rules out is dropped, and the others are kept."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from ....assessment import TargetRelease
from ... import messages
from ...branches import TextPiece
from ...model import UnreadableSourceError
from .capabilities import API_VERSIONS, capabilities, has_api
from .functions import call, concatenate, element, select
from .syntax import Action, Block, Fields, Function, Literal, Node, Operand, Pipeline, Variable
from .values import (
    Condition,
    Record,
    Setting,
    Symbol,
    Unknown,
    Value,
    alternatives,
    choose,
    decide,
    derive,
    map_alternatives,
)

_MAX_INCLUDE_DEPTH = 12
_MAX_STEPS = 200_000
# The functions that change the dictionary that is their first argument.
MUTATORS = frozenset({"set", "unset", "merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite"})

# The variables of each open block, the innermost last. The dot is the variable `.`.
_Scopes = list[dict[str, Value]]


class Printed(NamedTuple):
    """What an action prints."""

    value: Value
    action: Action


class Fork(NamedTuple):
    """The output of a block. If the condition is decided, the branch that is ruled out is empty."""

    condition: bool | Condition
    then: list["Output"]
    otherwise: list["Output"]
    block: Block


Output = TextPiece | Printed | Fork


class Evaluator:
    """Runs the templates of one file. `defaults` are the contents of values.yaml, as for a `Setting`."""

    def __init__(self, target: TargetRelease, helpers: Mapping[str, list[Node]], defaults: tuple[object, ...]) -> None:
        self._target = target
        self._helpers = helpers
        self.root = Record({"Capabilities": capabilities(target), "Values": Setting(Symbol(".Values"), defaults)})
        # For each helper, the arguments of the calls that have run.
        self.arguments: dict[str, dict[Symbol, Value]] = {}
        self._results: dict[Symbol, Value] = {}
        self._calls: list[str] = []
        self._steps = 0

    def run(self, body: Sequence[Node], dot: Value) -> list[Output]:
        """Return the output of a template. Raise `UnreadableSourceError` if that takes too many steps."""
        return self._run(body, [{".": dot, "$": dot}])

    def _run(self, body: Sequence[Node], scopes: _Scopes) -> list[Output]:
        self._steps += len(body) + 1
        if self._steps > _MAX_STEPS:
            raise UnreadableSourceError(messages.TEMPLATE_TOO_COMPLEX())
        output: list[Output] = []
        for node in body:
            if isinstance(node, TextPiece):
                output.append(node)
            elif isinstance(node, Block):
                run_block = self._run_loop if node.keyword == "range" else self._run_conditional
                output += run_block(node, [*scopes, {}])
            else:
                value = self._evaluate(node.pipeline, scopes)
                if not node.pipeline.variables:
                    output.append(Printed(value, node))
        return output

    def _run_conditional(self, block: Block, scopes: _Scopes) -> list[Output]:
        value = self._evaluate(block.pipeline, scopes)
        return [self._fork(block, decide(value), {".": value} if block.keyword == "with" else {}, scopes)]

    def _run_loop(self, block: Block, scopes: _Scopes) -> list[Output]:
        collection = self._evaluate(block.pipeline._replace(variables=()), scopes)

        def turn(condition: bool | Condition, key: Value, item: Value) -> Fork:
            named = dict(zip(reversed(block.pipeline.variables), (item, key), strict=False))
            return self._fork(block, condition, {".": item, **named}, scopes)

        if isinstance(collection, tuple) and collection and not block.has_jump:
            return [turn(True, index, item) for index, item in enumerate(collection)]
        key, item = Unknown(derive("key", collection, block.start)), element(collection, block.start)
        condition = decide(collection)
        if block.has_jump and condition is True:
            condition = Condition(key.symbol)
        before = [dict(scope) for scope in scopes]
        output = turn(condition, key, item)
        if scopes != before:
            # A later turn sees what an earlier one assigned, and its conditions may go the other way.
            key, item = Unknown(derive(key)), element(collection, block.end)
            output = turn(Condition(key.symbol), key, item)
        return [output]

    def _fork(self, block: Block, condition: bool | Condition, bound: dict[str, Value], scopes: _Scopes) -> Fork:
        """Run the branches that a condition allows, and give each variable the values that they leave in it."""
        copies = [dict(scope) for scope in scopes]
        then = self._run(block.body, [*copies, bound]) if condition is not False else []
        otherwise = self._run(block.otherwise, [*scopes, {}]) if condition is not True else []
        for scope, copy in zip(scopes, copies, strict=True):
            for name, value in copy.items():
                if value is not scope[name]:
                    scope[name] = choose(condition, value, scope[name])
        return Fork(condition, then, otherwise, block)

    def _evaluate(self, operand: Operand, scopes: _Scopes) -> Value:
        match operand:
            case Literal(value):
                return value
            case Variable(name):
                return _scope_of(name, scopes).get(name, Unknown(Symbol(name)))
            case Function(name):
                return call(name, [])
            case Fields(base, names):
                return reduce(self._field, names, self._evaluate(base, scopes))
            case Pipeline(commands, variables, declares):
                piped: list[Value] = []
                for command in commands:
                    piped = [self._run_command(command, piped, scopes)]
                for name in variables:
                    (scopes[-1] if declares else _scope_of(name, scopes))[name] = piped[0]
                return piped[0]

    def _field(self, value: Value, name: str) -> Value:
        # The top of the context is often handed on in ways that can't be followed, and these names give it away.
        if name in self.root.fields and not (isinstance(value, Record) and name in value.fields):
            return self.root.fields[name]
        return select(value, name)

    def _run_command(self, command: Sequence[Operand], piped: list[Value], scopes: _Scopes) -> Value:
        head, *operands = command
        arguments = [*(self._evaluate(operand, scopes) for operand in operands), *piped]
        match head, arguments:
            case Function("include"), [name, dot]:
                return map_alternatives(name, lambda each: self._include(each, dot))
            case Function("has"), [name, listed] if _describes_cluster(listed):
                return self._has_api(name, call("has", arguments))
            case Function(name), _:
                if name in MUTATORS and operands:
                    _forget(operands[0], scopes)
                return call(name, arguments)
            case Fields(base, (*path, "Has")), [name] if self._evaluate(Fields(base, (*path,)), scopes) == API_VERSIONS:
                return self._has_api(name, Unknown(derive(API_VERSIONS, name)))
            case _:
                value = self._evaluate(head, scopes)
                return Unknown(derive(value, *arguments)) if arguments else value

    def _has_api(self, name: Value, undecided: Value) -> Value:
        def answer(each: Value) -> Value:
            has = has_api(self._target, each) if isinstance(each, str) else None
            return undecided if has is None else has

        return map_alternatives(name, answer)

    def _include(self, name: Value, dot: Value) -> Value:
        """Return what a helper prints."""
        symbol = derive("include", name, dot)
        if not isinstance(name, str) or name in self._calls or len(self._calls) >= _MAX_INCLUDE_DEPTH:
            return Unknown(symbol)
        if name not in self._helpers:
            # A name with a slash is that of a file.
            return Unknown(symbol if "/" in name else symbol._replace(missing_helper=name))
        if symbol not in self._results:
            self.arguments.setdefault(name, {})[symbol] = dot
            self._calls.append(name)
            self._results[symbol] = _as_value(self.run(self._helpers[name], dot))
            self._calls.pop()
        return self._results[symbol]


def _describes_cluster(listed: Value) -> bool:
    """Return whether a list that is searched for a built-in API is the cluster's, or a setting that overrides that."""
    return all(
        each == API_VERSIONS or (isinstance(each, Setting) and not any(each.defaults)) for each in alternatives(listed)
    )


def _scope_of(name: str, scopes: _Scopes) -> dict[str, Value]:
    """Return the innermost scope that has a variable, or else the innermost of all."""
    return next((scope for scope in reversed(scopes) if name in scope), scopes[-1])


def _forget(operand: Operand, scopes: _Scopes) -> None:
    """Make the dictionary that a variable holds unknown, since a function has changed it."""
    while isinstance(operand, Fields):
        operand = operand.base
    if isinstance(operand, Variable):
        scope = _scope_of(operand.name, scopes)
        if isinstance(value := scope.get(operand.name), Record):
            scope[operand.name] = Unknown(derive("changed", value))


def _as_value(output: Sequence[Output]) -> Value:
    """Return output as one text."""
    text: Value = ""
    for part in output:
        if isinstance(part, Fork):
            text = concatenate(text, choose(part.condition, _as_value(part.then), _as_value(part.otherwise)))
        else:
            text = concatenate(text, part.text if isinstance(part, TextPiece) else part.value)
    return text
