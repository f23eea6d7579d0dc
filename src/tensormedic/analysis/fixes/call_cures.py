"""Says what to write in place of each call in the table of known leaks."""

import ast
from collections.abc import Callable
from dataclasses import dataclass

from tensormedic.analysis.evidence import fix
from tensormedic.analysis.finding import Location
from tensormedic.analysis.fixes import names, own_line
from tensormedic.analysis.known_leaks import LeakingCall, Version
from tensormedic.analysis.source.files import Function, Sources, last_name

_OF_A_GENERATOR = ("normal", "uniform", "truncated_normal")
# Code that calls one of these does something else in a graph, or fails there.
_EAGER_ONLY = frozenset(["numpy", "float", "int", "print", "append", "item", "tolist", "next"])


@dataclass(frozen=True)
class _Site:
    """The user's line, or none for advice that is given without a program."""

    version: Version
    sources: Sources
    at: Location | None

    def spell(self, dotted: str) -> tuple[list[str], str]:
        return names.spell(dotted, self.sources, self.at.file if self.at else "")

    def call(self, *methods: str) -> own_line.MethodCall | None:
        found = [call for each in methods for call in own_line.calls(self.sources, self.at, each)]
        return found[0] if len(found) == 1 else None

    def replaced(self, call: own_line.MethodCall, code: str) -> str | None:
        is_one_line = call.node.lineno == call.node.end_lineno
        return call.edited((*own_line.span(call.node), code)) if is_one_line else None

    @property
    def function(self) -> Function | None:
        file = self.sources.file(self.at.file if self.at else "")
        statement = file.statement(self.at.line if self.at else 0)
        return file.function_of(statement) if statement else None


def fix_for(row: LeakingCall, version: Version, sources: Sources, at: Location | None) -> str:
    cure = _CURES.get(row.call)
    fixed_in = row.fixed_in(version) if row.leaks_on(version) else None
    if row.call == "function" and fixed_in:
        upgrade = f"upgrade to TensorFlow {fixed_in} or later"
        return f"no change of the script is known to cure it; {upgrade}"
    advice = cure(_Site(version, sources, at)) if cure else row.workaround
    if row.has_worse_cure(version):
        advice = f"the usual cure ({row.workaround}) was measured to leak on this version too. "
        advice += "Do the work in a process of its own, which gives all of its memory back"
    return fix(advice, f"Or try TensorFlow {fixed_in} or later.") if fixed_in else advice


def _predict(site: _Site) -> str:
    """Like `predict`, the code gives arrays, for a model of any number of outputs."""
    imports: list[str] = []
    template = "{}.predict_on_batch({})"
    if site.version >= (2, 0):  # on 2.10 predict_on_batch leaks a little too
        imports, each = site.spell("tensorflow.nest.map_structure")
        template = each + "(lambda t: t.numpy(), {}({}, training=False))"
    why, call = "predict builds a new input pipeline on every call", site.call("predict")
    model = ast.unparse(call.method.value) if call else "model"
    x = call.argument("x") if call else None
    if call and x and (line := site.replaced(call, template.format(model, ast.unparse(x)))):
        return fix(f"{why}. Change the line to:", [*imports, line])
    return fix(f"{why}. In a loop, write:", [*imports, template.format(model, "x")])


def _on_one_batch(method: str, single: str) -> Callable[[_Site], str]:
    def cure(site: _Site) -> str:
        call = site.call(method)
        model = ast.unparse(call.method.value) if call else "model"
        why = f"{method} builds a new input pipeline on every call"
        return fix(f"{why}. Call it once, or for each batch write:", [f"{model}.{single}(x, y)"])

    return cure


def _py_function(site: _Site) -> str:
    advice = "outside a graph, py_function is not needed: call the function directly"
    call = site.call("py_function")
    given = {each.arg: each.value for each in call.node.keywords} if call else {}
    given |= dict(zip(("func", "inp", "Tout"), call.node.args if call else (), strict=False))
    imports, convert = site.spell("tensorflow.convert_to_tensor")
    match [given.get(name) for name in ("func", "inp", "Tout")]:
        case [ast.Name() | ast.Attribute() as function, ast.List(inputs), ast.Attribute() as dtype]:
            arguments = ", ".join(f"{convert}({ast.unparse(each)})" for each in inputs)
            code = f"{convert}({ast.unparse(function)}({arguments}), {ast.unparse(dtype)})"
            if call and (line := site.replaced(call, code)):
                return fix(f"{advice}. Change the line to:", [*imports, line])
    return f"{advice}, with tensors as its arguments"


def _seeded_random(site: _Site) -> str:
    why = "with a global seed set, each eager random op gets a kernel of its own"
    call = site.call(*_OF_A_GENERATOR)
    if call is None and site.at is not None:
        imports, set_seed = site.spell("tensorflow.random.set_seed")
        advice = f"{why}. Setting a seed drops them, so every few steps set a new one:"
        return fix(advice, [*imports, f"{set_seed}(step)"])
    kind = "Generator" if site.version >= (2, 2) else "experimental.Generator"
    imports, generator = site.spell(f"tensorflow.random.{kind}")
    line = call.edited((*own_line.span(call.method.value), "generator")) if call else None
    made = [*imports, f"generator = {generator}.from_seed(1)"]
    drawn = [line or "generator.normal(shape)"]
    return fix(f"{why}. Make one generator before the loop:", made, "Then draw from it:", drawn)


def _vectorized_map(site: _Site) -> str:
    why, function = "outside a tf.function, it traces its work anew on every call", site.function
    imports, decorator = site.spell("tensorflow.function")
    if function is not None and not function.decorator_list:
        calls = {last_name(each.func) for each in ast.walk(function) if isinstance(each, ast.Call)}
        if calls.isdisjoint(_EAGER_ONLY):
            return fix(f"{why}. Put this above `def {function.name}`:", [*imports, f"@{decorator}"])
    advice = (
        f"{why}. Move the call, with the tape if it has one, into a function that takes and "
        "returns only tensors. Define that once, outside the loop, under:"
    )
    return fix(advice, [*imports, f"@{decorator}"])


def _load(site: _Site) -> str:
    call = site.call("load", "load_model")
    line = call.edited((*own_line.span(call.method), "load_once")) if call else None
    if call is None or line is None:
        return "load each model once, before the loop, and keep it in a variable or a dict"
    imports, cache = site.spell("functools.lru_cache")
    made = [*imports, f"load_once = {cache}(maxsize=None)({ast.unparse(call.method)})"]
    advice = (
        "load each model once. If there are few, and their files do not change, add at the top:"
    )
    return fix(advice, made, "Then change the line to:", [line])


def _model(site: _Site) -> str:
    return fix(
        "build one model and reset it with set_weights, or train each in a process of its own:",
        [
            'with multiprocessing.get_context("spawn").Pool(1) as pool:',
            "    score = pool.apply(train_one, (settings,))",
        ],
    )


def _save(site: _Site) -> str:
    return (
        "each export traces the model's functions anew. In the loop write only the weights, with "
        "save_weights or a tf.train.Checkpoint that is made once, and export once at the end"
    )


def _convert(site: _Site) -> str:
    return fix(
        "convert once, outside the loop. If each pass needs a conversion, save the model, and "
        "convert it in a process of its own:",
        [
            'with multiprocessing.get_context("spawn").Pool(1) as pool:',
            "    flatbuffer = pool.apply(convert_saved_model, (folder,))",
        ],
    )


def _partial_run(site: _Site) -> str:
    return (
        "a partial run keeps its tensors until every fetch that it was set up with has been run. "
        "Give partial_run_setup only the fetches and feeds that this pass will use, or run the "
        "others too"
    )


def _sparse_batch(site: _Site) -> str:
    return (
        "the batch stores each sparse tensor until a run fetches it. Leave the sparse ones out of "
        "what this line batches, or add the batched ones to the fetches of every run"
    )


_CURES: dict[str, Callable[[_Site], str]] = {
    "predict": _predict,
    "fit": _on_one_batch("fit", "train_on_batch"),
    "evaluate": _on_one_batch("evaluate", "test_on_batch"),
    "py_function": _py_function,
    "seeded_random": _seeded_random,
    "vectorized_map": _vectorized_map,
    "load": _load,
    "save": _save,
    "convert": _convert,
    "model": _model,
    "partial_run": _partial_run,
    "sparse_batch": _sparse_batch,
}
