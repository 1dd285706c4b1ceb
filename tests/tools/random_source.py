"""Seeded random C# classes, as trees from which any statement or operand can be cut."""

import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import random_kernels

INTEGERS = {"sbyte": (8, True), "byte": (8, False), "short": (16, True), "ushort": (16, False),
            "int": (32, True), "uint": (32, False), "long": (64, True), "ulong": (64, False)}
FLOATS = ["float", "double"]
NUMBERS = [*INTEGERS, *FLOATS, "int", "int", "long"]
FIELDS = {
    "Pair": {"A": "int", "B": "short"},
    "Mixed": {"A": "long", "D": "double", "N": "Node", "B": "byte"},
    "Wide": {"P": "Pair", "M": "Mixed", "U": "ulong", "S": "sbyte", "F": "float"},
    "Overlay": {"Whole": "long", "Low": "uint", "High": "int", "Middle": "ushort"},
    "Node": {"A": "int", "B": "ushort", "P": "Pair", "W": "Wide", "Next": "Node"},
}
TYPES = [*NUMBERS, *FIELDS]
ELEMENTS = ["int", "byte", "long", "double", "Pair", "Mixed"]
HOLDERS = {part: [(whole, name) for whole, fields in FIELDS.items() for name in fields if fields[name] == part]
           for part in TYPES}
REALS = ["0.0", "-0.0", "1.0", "-1.5", "0.1", "255.5", "2147483648.0", "-9.3e18", "1e30", "double.NaN"]
INLINING = ["", "", "[MethodImpl(MethodImplOptions.NoInlining)] ",
            "[MethodImpl(MethodImplOptions.AggressiveInlining)] "]
METHODS_IN_A_CASE = 10


@dataclass(frozen=True)
class Tree:
    """Source text with a `$` for each child. The kind is an expression's type, "statement", "block" or "fixed"."""
    kind: str
    text: str
    children: tuple["Tree", ...] = ()

    def __str__(self) -> str:
        if self.kind == "block":
            return "{\n" + "".join(f"{child}\n" for child in self.children) + "}"
        parts = iter(self.children)
        text = re.sub(r"\$", lambda _: str(next(parts)), self.text)
        return declare_variables(text) if self.kind == "method" else text

    def smaller(self) -> Iterator["Tree"]:
        """Every tree that is one cut away, the largest cuts first."""
        for position, child in enumerate(self.children):
            if self.kind == "block":
                yield replace(self, children=self.children[:position] + self.children[position + 1:])
            elif child.kind == self.kind != "fixed" or (self.kind, child.kind) == ("statement", "block"):
                yield child
        if self.kind in TYPES and self.children:
            yield Tree(self.kind, f"Id<{self.kind}>(default)")
        for position, child in enumerate(self.children):
            for cut in child.smaller():
                yield replace(self, children=(*self.children[:position], cut, *self.children[position + 1:]))


def initial(kind: str, number: int) -> str:
    if kind in FIELDS:
        return "new()" if kind != "Node" or number % 2 else "new Leaf()"
    return f"({kind}){number * 37 + 5}" if number % 2 else f"Hide(({kind})({number * 11 - 29}))"


def declaration(form: str, kind: str, number: int) -> str:
    """The second ref, span and Node of a method alias other memory, in ways that the compiler cannot see."""
    name, value = f"{form}_{kind}_{number}", initial(kind, number)
    if form == "ref" and number % 2:
        shared = f"Shared<{kind}>.Items[0]" if kind in ELEMENTS else f"static_{kind}"
        return f"ref {kind} {name} = ref HideRef(ref {shared});"
    if form in ("array", "span") and number % 2:
        return f"{f'{kind}[]' if form == 'array' else f'Span<{kind}>'} {name} = Shared<{kind}>.Items;"
    return {
        "local": f"{kind} {name} = {'Hide(static_Node)' if name == 'local_Node_1' else value};",
        "trip": f"int {name} = 0;",
        "fresh": f"{kind} {name} = null;",
        "array": f"{kind}[] {name} = new {kind}[8];",
        "span": f"Span<{kind}> {name} = new {kind}[12].AsSpan(Hide(2));",
        "ref": f"{kind} held_{name} = {value}; ref {kind} {name} = ref held_{name};",
    }[form]


def declare_variables(method: str) -> str:
    """Declares, at the `@`, the variables that a method mentions, and observes them at the `#`. A name such as
    `array_int_0` says all about one."""
    variables = sorted(set(re.findall(r"\b(local|array|span|ref|trip|fresh)_(\w+?)_(\d+)\b", method)))
    seen = [f"{'(long)' if kind in INTEGERS else ''}{form}_{kind}_{number}{'' if form in ('local', 'ref') else '[1]'}"
            for form, kind, number in variables if form not in ("trip", "fresh")]
    method = method.replace("#", " ".join(f"See({value});" for value in seen))
    return method.replace("@", "\n".join(declaration(form, kind, int(number)) for form, kind, number in variables))


def stored(kind: str, place: Tree) -> str:
    """The right side of an assignment. Stock checks a struct's destination for null before the call that yields the
    struct, against ECMA-335's order, so that call must be one without effects."""
    return "Id($)" if kind in FIELDS and place.children else "$"


@dataclass
class Signature:
    name: str
    result: str
    parameters: list[tuple[str, bool]]  # the type, and whether it is passed by reference


class Generator:
    """Writes one case. Its methods call only earlier ones and its loops are counted, so it always ends."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.types = self.random.sample(TYPES, self.random.randint(2, 7))
        self.callable: list[Signature] = []
        self.current = Signature("", "int", [])
        self.loops: list[str] = []
        self.loop_count = 0
        self.objects: list[str] = []
        self.may_leave = True

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def any_type(self) -> str:
        return self.random.choice(self.types if self.chance(0.8) else TYPES)

    def number_type(self) -> str:
        kind = self.any_type()
        return kind if kind in NUMBERS else "int"

    def literal(self, kind: str, allows_zero: bool = True) -> str:
        if kind in FLOATS:
            return f"({kind})({self.random.choice(REALS)})"
        bits, is_signed = INTEGERS[kind]
        power = 1 << self.random.randrange(bits + 1)
        small = self.random.choice([self.random.randint(-3, 12), 2, 4, 8])
        value = self.random.choice([power, power - 1, -power, small, small, self.random.getrandbits(bits)])
        value = value % (1 << bits) or int(not allows_zero)
        return f"({kind})({value - (1 << bits) if is_signed and value >> (bits - 1) else value})"

    def sequence(self, kind: str) -> str:
        return f"{self.random.choice(['array', 'array', 'span'])}_{kind}_{self.random.randrange(2)}"

    def index(self, sequence: str, depth: int) -> Tree:
        if self.loops and self.chance(0.7):
            trip = self.random.choice(self.loops)
            return Tree("fixed", trip + self.random.choice([*[""] * 8, " & 7", " + 1", " - 1"]))
        limit = self.random.choice([*["$ & 7"] * 8, "$ & 9", f"(int)((uint)$ % (uint){sequence}.Length)"])
        return Tree("fixed", limit, (self.expression("int", depth - 1),))

    def place(self, kind: str, depth: int) -> Tree:
        roll = self.random.random()
        parameters = [f"p{i}" for i, (given, _) in enumerate(self.current.parameters) if given == kind]
        fields = [name for name, held in FIELDS["Node"].items() if held == kind]
        if self.objects and (fields or kind == "Node") and self.chance(0.5):
            fresh = self.random.choice(self.objects)
            return Tree("fixed", f"{fresh}.{self.random.choice(fields)}" if kind != "Node" or roll < 0.5 else fresh)
        if roll < 0.25 and depth > 0 and HOLDERS[kind]:
            whole, name = self.random.choice(HOLDERS[kind])
            return Tree("fixed", f"$.{name}", (self.place(whole, depth - 1 if whole != "Node" else 0),))
        if roll < 0.45 and depth > 0 and kind in ELEMENTS:
            sequence = self.sequence(kind)
            return Tree("fixed", f"{sequence}[$]", (self.index(sequence, depth),))
        if roll < 0.65 and parameters:
            return Tree("fixed", self.random.choice(parameters))
        form = self.random.choice(["local"] * 5 + ["ref", "ref", "static"])
        return Tree("fixed", f"static_{kind}" if form == "static" else f"{form}_{kind}_{self.random.randrange(2)}")

    def call(self, callee: Signature, depth: int) -> Tree:
        text = ", ".join("ref $" if by_reference else "$" for _, by_reference in callee.parameters)
        arguments = [(self.place if by_reference else self.expression)(kind, depth - 1)
                     for kind, by_reference in callee.parameters]
        return Tree(callee.result, f"{callee.name}({text})", tuple(arguments))

    def condition(self, depth: int) -> Tree:
        if depth > 0 and self.chance(0.25):
            text = self.random.choice(["($ && $)", "($ || $)", "($ & !$)", "($ ^ $)"])
            return Tree("bool", text, (self.condition(depth - 1), self.condition(depth - 1)))
        if self.chance(0.1):
            return Tree("bool", self.random.choice(["($ is Leaf)", "($ == null)"]), (self.expression("Node", depth),))
        kind = self.number_type()
        operator = self.random.choice(["<", "<=", ">", ">=", "==", "!="])
        return Tree("bool", f"($ {operator} $)", (self.expression(kind, depth - 1), self.right_operand(kind, depth)))

    def right_operand(self, kind: str, depth: int) -> Tree:
        return Tree("fixed", self.literal(kind, False)) if self.chance(0.45) else self.expression(kind, depth - 1)

    def arithmetic(self, kind: str, depth: int) -> Tree:
        left = self.expression(kind, depth - 1)
        forms = ["$ + $", "$ - $", "$ * $", "$ + $", "$ / $", "$ % $", "Math.Min($, $)", "Math.Max($, $)"]
        if kind in INTEGERS:
            if self.chance(0.2):
                count = self.right_operand("int", depth)
                shift = self.random.choice(["$ << $", "$ >> $", "$ >>> $", f"{kind}.RotateLeft($, $)"])
                return Tree(kind, f"(({kind})({shift}))", (left, count))
            if self.chance(0.1):
                unary = self.random.choice(["~$", "0 - $", f"{kind}.LeadingZeroCount($)", f"{kind}.PopCount($)"])
                return Tree(kind, f"(({kind})({unary}))", (left,))
            forms += ["$ & $", "$ | $", "$ ^ $", "$ ^ $"]
        form = self.random.choice(forms)
        right = self.right_operand(kind, depth)
        if kind in INTEGERS and form in ("$ / $", "$ % $") and right.kind != "fixed" and self.chance(0.8):
            form = f"{form[:-1]}({kind})($ | 1)"  # or most runs would end early
        if kind in INTEGERS and self.chance(0.04):
            return Tree(kind, f"checked(({kind})({form.replace('$', 'unchecked($)')}))", (left, right))
        return Tree(kind, f"(({kind})({form}))", (left, right))

    def number(self, kind: str, depth: int) -> Tree:
        roll = self.random.random()
        if roll < 0.65:
            return self.arithmetic(kind, depth)
        if roll < 0.72 and kind in INTEGERS:
            receiver = self.random.choice(["$", "((IStep)$)", "((IStep)new Counter($.A))", "((Func<int, long>)$.Step)"])
            text = f"(({kind}){receiver}{'' if 'Func' in receiver else '.Step'}($))"
            return Tree(kind, text, (self.expression("Node", depth - 1), self.expression("int", depth - 1)))
        form = f"checked(({kind})unchecked($))" if self.chance(0.05) else f"(({kind})$)"
        return Tree(kind, form, (self.expression(self.number_type(), depth - 1),))

    def aggregate(self, kind: str, depth: int) -> Tree:
        names = self.random.sample(list(FIELDS[kind]), 2)
        values = tuple(self.expression(FIELDS[kind][name], depth - 1) for name in names)
        made = self.random.choice(["Node", "Leaf"]) if kind == "Node" else kind
        return Tree(kind, f"(({kind})new {made} {{ {names[0]} = $, {names[1]} = $ }})", values)

    def expression(self, kind: str, depth: int) -> Tree:
        roll = self.random.random()
        callees = [callee for callee in self.callable if callee.result == kind]
        if roll < 0.1 and kind in NUMBERS:
            return Tree(kind, f"Id({self.literal(kind)})")
        if depth <= 0 or roll < 0.35:
            return Tree(kind, "$", (self.place(kind, depth + 1),))
        if roll < 0.45 and callees and len(self.loops) < 2:
            return self.call(self.random.choice(callees), depth)
        if roll < 0.56:
            branches = (self.expression(kind, depth - 1), self.expression(kind, depth - 1))
            return Tree(kind, "($ ? $ : $)", (self.condition(depth - 1), *branches))
        if roll < 0.59:
            place = self.place(kind, depth)
            return Tree(kind, f"($ = {stored(kind, place)})", (place, self.expression(kind, depth - 1)))
        if roll < 0.62:
            form = self.random.choice(["Hide($)", "Id($)", f"(({kind})(object)$)"])
            return Tree(kind, form, (self.expression(kind, depth - 1),))
        return self.number(kind, depth) if kind in NUMBERS else self.aggregate(kind, depth)

    def block(self, depth: int, most: int = 3) -> Tree:
        return Tree("block", "", tuple(self.statement(depth - 1) for _ in range(self.random.randint(1, most))))

    def loop(self, depth: int) -> Tree:
        self.loop_count += 1
        trip = f"trip_int_{self.loop_count}"
        length = f"{self.sequence(self.random.choice(ELEMENTS))}.Length"
        header = self.random.choice([
            f"{trip} = 0; {trip} < {length}; {trip}++", f"{trip} = {length} - 1; {trip} >= 0; {trip}--",
            f"{trip} = 1; {trip} <= {length} - 2; {trip} += 2", f"{trip} = 0; {trip} < 3; {trip}++",
            f"{trip} = 0; {trip} < Hide(7); {trip}++", f"{trip} = 7; {trip} != 1; {trip} -= 3",
        ])
        self.loops.append(trip)
        body = self.block(depth, 4)
        self.loops.pop()
        # A cut must not lift the body out of its loop, since it may hold a `break`.
        return Tree("statement", f"for ({header}) $", (Tree("fixed", "$", (body,)),))

    def protected(self, depth: int) -> Tree:
        body = self.block(depth, 4)
        if self.chance(0.65):
            if self.chance(0.3):
                clause = (body, self.condition(1), self.block(depth))
                return Tree("statement", "try $ catch (Exception) when ($) $", clause)
            caught = self.random.choice(["Exception", "Exception", "ArithmeticException", "IndexOutOfRangeException"])
            return Tree("statement", f"try $ catch ({caught}) $", (body, self.block(depth)))
        outer, self.may_leave = self.may_leave, False
        handler = self.block(depth)
        self.may_leave = outer
        return Tree("statement", "try $ finally $", (body, handler))

    def fresh_object(self, depth: int) -> Tree:
        """An object that may escape on some paths, meet another at a join, or be needed by a handler."""
        self.loop_count += 1
        name = f"fresh_Node_{self.loop_count}"
        made = self.aggregate("Node", 1)
        if self.chance(0.4):
            made = Tree("Node", "($ ? $ : $)", (self.condition(1), made, self.expression("Node", 1)))
        self.objects.append(name)
        body = (self.block(depth, 4), self.condition(1), self.block(depth - 1))
        self.objects.pop()
        escape = self.random.choice([f"static_Node = {name};", f"See(Hide({name}));", f"Fail({name});", ""])
        seen = f"See({name}.A + {name}.P.B);"
        text = self.random.choice(["%s", "%s", f"try {{ %s }} finally {{ See(Hide({name})); }}",
                                   f"try {{ %s }} catch (Exception) {{ See({name}); }}"])
        rest = f"$ if ($) {{ {escape} {self.random.choice(['', seen])} }} $ {self.random.choice(['', seen])}"
        return Tree("statement", f"{{ {name} = $; {text % rest} }}", (made, *body))

    def closure(self, depth: int) -> Tree:
        self.loop_count += 1
        total, add = f"total{self.loop_count}", f"add{self.loop_count}"
        text = (f"{{ int {total} = $; Func<int, int> {add} = step => {total} += step; See({add}($)); "
                f"if ($) See(Hide({add})(1)); else {total} ^= $; See({total}); }}")
        numbers = [self.expression("int", 1) for _ in range(3)]
        return Tree("statement", text, (numbers[0], numbers[1], self.condition(1), numbers[2]))

    def enumeration(self, depth: int) -> Tree:
        self.loop_count += 1
        item = f"item{self.loop_count}"
        text = f"foreach (int {item} in Countdown.From($ & 3)) {{ See({item}); $ }}"
        return Tree("statement", text, (self.expression("int", 1), Tree("fixed", "$", (self.block(depth - 1),))))

    def kernel(self, depth: int) -> Tree:
        self.loop_count += 1
        return Tree("statement", random_kernels.kernel(self.random, self.loop_count))

    def leave(self, depth: int) -> Tree:
        if not self.may_leave:
            return self.assignment(depth)
        if self.loops and self.chance(0.7):
            return Tree("statement", f"if ($) {self.random.choice(['break', 'continue'])};", (self.condition(2),))
        return Tree("statement", "if ($) return $;", (self.condition(2), self.expression(self.current.result, 2)))

    def assignment(self, depth: int) -> Tree:
        kind = self.any_type()
        operator = self.random.choice(["=", "=", "+=", "-="]) if kind in NUMBERS else "="
        place = self.place(kind, 2)
        return Tree("statement", f"$ {operator} {stored(kind, place)};", (place, self.expression(kind, 3)))

    def overwriting(self, depth: int) -> Tree:
        """Reads a place again after a store to another, which may be the same memory."""
        kind = self.number_type()
        first = self.place(kind, 1)
        parts = (first, self.expression(kind, 1), self.place(kind, 1), self.expression(kind, 1), first)
        return Tree("statement", f"{{ $ = $; $ = $; See({'(long)' if kind in INTEGERS else ''}$); }}", parts)

    def rebinding(self, depth: int) -> Tree:
        kind = self.any_type()
        variable = f"ref_{kind}_{self.random.randrange(2)}"
        return Tree("statement", f"{variable} = ref Unsafe.AsRef(in $);", (self.place(kind, 2),))

    def observation(self, depth: int) -> Tree:
        kind = self.any_type()
        seen = self.call(self.random.choice(self.callable), 3) if self.callable and self.chance(0.4) else None
        seen = seen or self.expression(kind, 2)
        return Tree("statement", "See((long)$);" if seen.kind in INTEGERS else "See($);", (seen,))

    def choice(self, depth: int) -> Tree:
        if self.chance(0.8):
            return Tree("statement", "if ($) $ else $", (self.condition(2), self.block(depth), self.block(depth)))
        arms = "".join(f"case {label}: $ break;\n" for label in range(4))
        blocks = [self.block(depth - 1, 2) for _ in range(4)]
        return Tree("statement", f"switch ($ % 5) {{\n{arms}}}", (self.expression("int", 2), *blocks))

    def statement(self, depth: int) -> Tree:
        makers: list[Callable[[int], Tree]] = [self.rebinding, self.leave]
        makers += [self.assignment] * 6 + [self.observation] * 3 + [self.overwriting] * 2
        if depth > 0:
            makers += [self.choice] * 3 + [self.protected] * 2 + [self.loop] * (3 if len(self.loops) < 2 else 0)
            makers += [self.fresh_object] * 2 + [self.closure, self.enumeration, self.kernel, self.kernel]
        return self.random.choice(makers)(depth)

    def method(self, name: str, depth: int, parameter_count: int) -> Tree:
        parameters = [(self.any_type(), self.chance(0.25)) for _ in range(parameter_count)]
        self.current = Signature(name, self.any_type(), parameters)
        body = self.block(depth, 1 + 2 * depth)
        result = self.expression(self.current.result, 2)
        self.callable.append(self.current)
        declared = ", ".join(f"{'ref ' if by_reference else ''}{kind} p{i}"
                             for i, (kind, by_reference) in enumerate(parameters))
        header = f"{self.random.choice(INLINING)}public static {self.current.result} {name}({declared})"
        observes = "#" if depth > 0 else ""
        return Tree("method", f"{header} {{ unchecked {{\n@\n$\n{observes}\nreturn $;\n}} }}\n", (body, result))

    def case(self) -> Tree:
        """Mostly small methods, which get inlined into the last and largest. Start calls them all."""
        depths = [*(self.random.choice([0, 0, 0, 1]) for _ in range(METHODS_IN_A_CASE - 1)), self.random.randint(2, 3)]
        methods = [self.method(f"Method{i}", depth, self.random.choice([0, 1, 1, 2, 2, 3, 3, 4, 11]))
                   for i, depth in enumerate(depths)]
        calls = "".join(guarded_call(callee) for callee in self.callable)
        return Tree("fixed", "$" * len(methods) + f"public static void Start() {{\n{calls}}}\n", tuple(methods))


def guarded_call(callee: Signature) -> str:
    arguments = [f"ref static_{kind}" if by_reference else initial(kind, number)
                 for number, (kind, by_reference) in enumerate(callee.parameters)]
    call = f"{'(long)' if callee.result in INTEGERS else ''}{callee.name}({', '.join(arguments)})"
    return f"try {{ unchecked {{ See({call}); }} }} catch (Exception exception) {{ Caught(exception); }}\n"


def program(cases: list[Tree]) -> str:
    """One source file, to be compiled with random_prelude.cs."""
    text = "#pragma warning disable\nusing System;\nusing System.Runtime.CompilerServices;\nusing static Run;\n"
    text += f"All(args, [{', '.join(f'Case{i}.Start' for i in range(len(cases)))}]);\n"
    for number, case in enumerate(cases):
        members = str(case)
        statics = "".join(f"static {kind} static_{kind}{' = new()' if kind == 'Node' else ''};\n"
                          for kind in sorted(set(re.findall(r"\bstatic_(\w+)", members))))
        text += f"static class Case{number} {{\n{statics}{members}}}\n"
    return text
