"""Random counted loops over long arrays, of the kinds that get cloned, unrolled and vectorized. The arrays may overlap,
the indexes may leave them, and the counter may be near the end of its range."""

import random

INTEGERS = ["int", "int", "int", "uint", "long", "byte", "sbyte", "short", "ushort"]
FLOATS = ["float", "double"]


class Kernel:
    def __init__(self, source: random.Random, number: int) -> None:
        self.random = source
        self.kind = source.choice(INTEGERS + FLOATS * 2)
        self.i, self.other, self.total, self.scalar, self.shift, self.first, self.end = (
            f"{name}{number}" for name in ("i", "other", "total", "scalar", "shift", "first", "end"))
        self.wide = f"wide{number}"
        self.arrays = [f"{name}{number}" for name in ("xs", "ys", "zs")]
        self.is_simple = source.random() < 0.6
        self.origin = 0 if self.is_simple else source.choice([0, 0, 0, 0, 2**31 - 91, -2**31 + 1, -40])

    def index(self) -> str:
        i = f"({self.i} - ({self.origin}))" if self.origin else self.i
        forms = [*[i] * 6, f"{i} + 1", f"{i} - 1", f"{i} + {self.shift}"]
        if not self.is_simple:
            forms += [f"{i} * 2", f"{i} * {self.shift}", f"99 - {i}", self.other, self.shift, f"{i} * 11 & 63"]
        return self.random.choice(forms)

    def element(self) -> str:
        return f"{self.random.choice(self.arrays)}[{self.index()}]"

    def value(self, depth: int) -> str:
        if depth == 0 or self.random.random() < 0.25:
            leaves = [self.element()] * 6 + [self.scalar, f"({self.kind})3", f"({self.kind}){self.i}"]
            return self.random.choice(leaves if self.is_simple else [*leaves, self.total])
        forms = ["{} + {}", "{} - {}", "{} * {}", "{} + {}", "Math.Max({}, {})", "Math.Min({}, {})"]
        if self.kind in FLOATS:
            forms += ["{} / {}", "-{}", f"{self.kind}.Sqrt({{}})", "Math.Abs({})"]
        else:
            forms += ["{} & {}", "{} | {}", "{} ^ {}", "~{}", "{} << 3", "{} >> 2", "{} >>> 5", f"{{}} >> {self.shift}"]
            forms += ["{} < {} ? 1 : 0", "{} == {} ? 1 : 0", "(uint){} >= (uint){} ? 1 : 0"]
        form = self.random.choice(forms).format(self.value(depth - 1), self.value(depth - 1))
        return f"(({self.kind})({form}))"

    def statement(self) -> str:
        operators = ["+=", "+=", "-="] + ([] if self.kind in FLOATS else ["^=", "|=", "&="])
        roll = self.random.random()
        if roll < 0.25:
            return f"{self.total} {self.random.choice(operators)} {self.value(2)};"
        if roll < 0.32 and self.kind not in FLOATS:
            return f"{self.wide} {self.random.choice(operators)} {self.value(1)};"
        if roll < 0.38:
            return f"{self.total} = Math.{self.random.choice(['Min', 'Max'])}({self.total}, {self.value(1)});"
        store = f"{self.element()} {self.random.choice(['=', '=', '+='])} {self.value(2)};"
        if self.is_simple or roll < 0.8:
            return store
        return f"if ({self.element()} > {self.scalar}) {self.random.choice([store, store, 'break;'])}"

    def header(self) -> str:
        i, first, end = self.i, self.first, self.end
        forms = [f"{i} = {first}; {i} < {end}; {i}++"] * 3 + [f"{i} = {first}; {i} <= {end}; {i}++"]
        if not self.origin:
            forms += [f"{i} = 0; {i} < {self.arrays[0]}.Length; {i}++", f"{i} = 1; {i} < 66; {i}++",
                      f"{i} = {first}; (uint){i} < (uint){end}; {i}++"]
        if not self.is_simple:
            forms += [f"{i} = {first}; {i} < {end}; {i} += {step}" for step in (2, 3, f"{self.shift} | 1")]
            forms += [f"{i} = {end}; {i} > {first}; {i} -= 2", f"{i} = {end} - 1; {i} >= {first}; {i}--",
                      f"{i} = {first}; {i} != {end}; {i}++", f"{i} = {self.origin + 1}; {i} < {self.origin + 5}; {i}++"]
        return self.random.choice(forms)

    def sequence(self, name: str) -> str:
        array = f"Hide(Long<{self.kind}>.Arrays[{self.random.choice([0, 0, 1, 2])}])"
        if self.random.random() < 0.6:
            return f"{self.kind}[] {name} = {array};"
        return f"Span<{self.kind}> {name} = {array}.AsSpan(Hide({self.random.choice([0, 1, 2, 5, 9])}));"

    def text(self) -> str:
        """The first statement reads an element, so that a loop which misses its limit soon throws."""
        first = self.origin + self.random.choice([0, 1, 1, 2, 7])
        end = self.origin + self.random.choice([7, 8, 17, 33, 45, 64, 65, 69, 89, 90])
        body = " ".join(self.statement() for _ in range(self.random.choice([1, 1, 2, 3])))
        if not self.is_simple:
            body = f"{self.total} += {self.arrays[0]}[{self.i} - ({self.origin})]; {body} {self.other}++;"
        wide_kind = "long" if self.kind in ("uint", "long") else self.random.choice(["long", "int"])
        loop = f"for ({self.header()}) {{ {body} }}"
        seen = f"See({'' if self.kind in FLOATS else '(long)'}{self.total}); See({self.i}); See({self.wide});"
        if self.random.random() < 0.3:
            loop = f"try {{ {loop} }} catch (Exception) {{ See(1); }}"
        return (f"{{ Long<{self.kind}>.Fill(); {' '.join(self.sequence(name) for name in self.arrays)}\n"
                f"int {self.i} = 0, {self.other} = 2, {self.first} = Hide({first}), {self.end} = Hide({end}), "
                f"{self.shift} = Hide({self.random.choice([0, 1, 2, 3, 8, 33])}); "
                f"{wide_kind} {self.wide} = -5; "
                f"{self.kind} {self.total} = 1, {self.scalar} = Hide(({self.kind})77);\n"
                f"try {{ {loop} {seen} }} finally {{ Long<{self.kind}>.See(); }} }}")


def kernel(source: random.Random, number: int) -> str:
    """One statement, whose variables' names end in the number."""
    return Kernel(source, number).text()
