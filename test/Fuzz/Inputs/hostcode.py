"""Random host code around simple nests. The numbers are unsigned, so all results are exact."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from expressions import Chooser

HEAD = """\
int printf(const char *, ...);
void *malloc(unsigned long), *calloc(unsigned long, unsigned long), free(void *);
void *memcpy(void *, const void *, unsigned long), *memset(void *, int, unsigned long);
unsigned inspect(unsigned *array, int n), blend(unsigned x, unsigned y);
void remember(unsigned *scalar);
static unsigned history[64], calls;
static void shift(int n, unsigned *to, const unsigned *from) {
  for (int i = 1; i < n; i++) to[i] += from[i - 1];
}
unsigned f(int n, unsigned *a, unsigned *b, unsigned *c, void (*hook)(void)) {
  int i = 0, j = 0, length = n;
  unsigned s = 1, t = 2, seen = 3, *p = a, *q = b, *r, *w = calloc(n + 1, sizeof *w);
  remember(&seen);
"""
TAIL = """\
done:
  printf("%d %d %d %u %u %u %u\\n", i, j, length, t, seen, w[n / 2], history[calls++ % 64]);
  free(w);
  return s;
}
"""
ARRAYS = ("a", "b", "c", "p", "p", "q", "q", "w")


@dataclass(frozen=True)
class Statement:
    """The text stays valid C, and ends, when any statement of `body` is dropped."""

    opening: str
    body: tuple["Statement", ...] = ()
    closing: str = ""


def lines(block: tuple[Statement, ...], indent: str) -> Iterator[str]:
    for statement in block:
        yield f"{indent}{statement.opening}\n"
        yield from lines(statement.body, indent + "  ")
        if statement.closing:
            yield f"{indent}{statement.closing}\n"


def source(block: tuple[Statement, ...]) -> str:
    return HEAD + "".join(lines(block, "  ")) + TAIL


def smaller(block: tuple[Statement, ...]) -> Iterator[tuple[Statement, ...]]:
    """The block without each one of its statements, at any depth."""
    for at, statement in enumerate(block):
        yield block[:at] + block[at + 1 :]
        for body in smaller(statement.body):
            yield (*block[:at], replace(statement, body=body), *block[at + 1 :])


class Writer:
    """Every array has n + 1 elements."""

    def __init__(self, seed: int) -> None:
        self.rng = Chooser(f"host code {seed}")
        self.names = 0

    def fresh(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def test(self, arrays: tuple[str, ...], rarely: int = 3) -> str:
        element = f"{self.rng.choice(arrays)}[n / 2]"
        return f"{self.rng.choice(['s', 't', 'seen', element])} % {rarely} == 0"

    def nest(self, arrays: tuple[str, ...]) -> Statement:
        rng = self.rng
        x, y, z = (rng.choice(arrays) for _ in range(3))
        scalar = rng.choice(["s", "t", "seen", "calls", "7u"])
        total = rng.choice(["s", "t", "seen"])
        end = rng.choice(["n", "n", "length"])
        loop = f"for ({rng.choice(['i', 'int i'])} = 0; i < {end}; i++)"
        return Statement(
            rng.choice(
                [
                    f"{loop} {x}[i] = {y}[i] * 3 + {z}[i] + {scalar};",
                    f"{loop} {x}[i] += {y}[i + 1] ^ {scalar};",
                    f"{loop} if ({y}[i] & 1) {x}[i] = i + {scalar};",
                    f"{loop} {x}[i] = blend({x}[i], {y}[i]);",
                    f"{loop} {total} += {y}[i] >> 3;",
                    f"{loop} if ({y}[i] > {total}) {total} = {y}[i];",
                    f"{loop} {{ t = {y}[i] + 5; {x}[i] = t * t; }}",
                    f"{loop} for (j = 0; j < 4; j++) {x}[i] += history[j] + j * {scalar};",
                    f"for (i = 0; i < n; i += 2) {x}[i] = {y}[i + 1] + 1;",
                    f"for (j = 0; j < 64; j++) history[j] += {y}[n] + j;",
                    f"{{ length = 0; for (i = 0; i < n; i++) length += {y}[i] & 1; }}",
                    f"shift(n, {x}, {y});",
                ]
            )
        )

    def host(self, arrays: tuple[str, ...], in_loop: bool) -> Statement:
        rng = self.rng
        x, y = rng.choice(arrays), rng.choice(arrays)
        at = rng.choice(["0", "n / 2", "n", "length", "s % (n + 1)"])
        jumps = ["goto done;", "{ free(w); return s + t; }"] + ["break;", "continue;"] * 2 * in_loop
        return Statement(
            rng.choice(
                [
                    f'printf("%u %u\\n", {x}[{at}], {rng.choice(["s", "t", "i", "seen"])});',
                    f"{x}[{at}] += s + {y}[0];",
                    "hook();",
                    f"t ^= inspect({x}, n);",
                    "r = p; p = q; q = r;",
                    f"p = {self.test(arrays, 2)} ? {rng.choice(ARRAYS)} : {rng.choice(ARRAYS)};",
                    f"if ({x} != {y}) memcpy({x}, {y}, length * sizeof *a);",
                    f"memset({x}, 1, n / 2 * sizeof *a);",
                    f"if ({self.test(arrays, 5)}) {rng.choice(jumps)}",
                ]
            )
        )

    def compound(self, arrays: tuple[str, ...], in_loop: bool, depth: int) -> Statement:
        rng = self.rng
        k, label, own = self.fresh("k"), self.fresh("label"), self.fresh("own")
        test = self.test(arrays)
        fill = f"for (int i = 0; i <= n; i++) {own}[i] = {rng.choice(arrays)}[i] + i;"
        keep = f"for (int i = 0; i <= n; i++) c[i] ^= {own}[i];"
        allocate = f"unsigned *{own} = malloc((n + 1) * sizeof *a);"
        opening, closing = rng.choice(
            [
                (f"for (int {k} = 0; {k} < 3; {k}++) {{", "}"),
                (f"{{ int {k} = 0; while ({k}++ < 3 && !({test})) {{", "} }"),
                (f"{{ int {k} = 0; do {{", f"}} while (++{k} < 3 && !({test})); }}"),
                (f"if (!({test})) {{", "}"),
                (f"if ({test}) goto {label}; {{", f"}} {label}:;"),
                (f"{{ int {k} = 0; {label}:;", f"if (++{k} < 2) goto {label}; }}"),
                (f"{{ {allocate} {fill}", f"{keep} free({own}); }}"),
                (f"{{ unsigned {own}[n + 1]; {fill}", f"{keep} }}"),
            ]
        )
        in_loop |= any(word in opening for word in (f"{k} < 3", "while", "do {"))
        arrays += (own,) * 3 * (own in opening)
        return Statement(opening, self.block(arrays, in_loop, depth + 1), closing)

    def block(self, arrays: tuple[str, ...], in_loop: bool, depth: int) -> tuple[Statement, ...]:
        def statement() -> Statement:
            if depth < 2 and self.rng.chance(0.25):
                return self.compound(arrays, in_loop, depth)
            return self.nest(arrays) if self.rng.chance(0.45) else self.host(arrays, in_loop)

        return tuple(statement() for _ in range(self.rng.randint(2, 4) + 3 * (depth == 0)))


def random_host_code(seed: int) -> tuple[Statement, ...]:
    return Writer(seed).block(ARRAYS, in_loop=False, depth=0)
