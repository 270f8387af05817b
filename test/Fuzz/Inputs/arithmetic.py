"""The types, updates and functions of generated programs. `$` stands for an element."""

from dataclasses import dataclass

from syntax import FIELDS, is_complex, is_real

words = str.split
COMPLEX = {"float": "float _Complex", "double": "double _Complex"}
# The types that meet in one program.
SINGLES = [[name] for name in [*FIELDS, *words("float float float float double int unsigned")]]
MIXTURES = [
    *[["float", "double"]] * 6,
    ["float", "int"],
    ["float", "double", "long"],
    ["double", "short"],
    ["int", "long"],
    ["int", "unsigned char"],
    ["unsigned", "short", "long"],
    ["float", *COMPLEX.values()],
]
FOLDED = [["float"], ["double"], ["float", "double"], ["float", "double"]]

SUMS = ("T += V;", "T -= V;", "T = T + V;")
# They round differently in another order, or overflow in it, even on small integers.
DELICATE = ("T *= V;", "T = (T + V + 0x1.8p23f) - 0x1.8p23f;", "T = (T + V + 0x1.8p52) - 0x1.8p52;")
# They differ in what becomes of a NaN, and in which of two zeros stays.
EXTREMA = (
    "if (V > T) T = V;",
    "if (!(V <= T)) T = V;",
    "T = V < T ? V : T;",
    "T = V <= T ? V : T;",
    "T = T > V ? T : V;",
    "T = T >= V ? T : V;",
)


def suffix(type: str) -> str:
    return "f" if type.startswith("float") else ""


def extrema(types: list[str]) -> list[str]:
    if any(map(is_complex, types)):
        return []
    suffixes = [suffix(type) for type in types if is_real(type)]
    calls = [f"T = {name}{f}(T, V);" for name in ("fmax", "fmin") for f in suffixes[:1]]
    return [*EXTREMA, *calls, *(f"T = fmin{f}(V, T);" for f in suffixes[-1:])]


def updates(types: list[str], may_round: bool) -> list[str]:
    forms = ["T += V;"] * 14 + [*SUMS, "T -= V;", "T = 2 * T + V;", *extrema(types)]
    if not any(map(is_real, types)):
        forms += ["T ^= V;", "T |= V;", "T &= V;", "T *= 2 * (V) + 1;"] * 2
    elif may_round and not any(map(is_complex, types)):
        forms += [*DELICATE, DELICATE[0]]
    return forms


def conversions(types: list[str]) -> list[str]:
    """Terms of one element, which tempt a compiler to drop or move a conversion or an operation."""
    if any(map(is_complex, types)):
        return ["(-$)", "conj($)", "creal($)", "cimag($)", "(float _Complex)$"]
    if not any(map(is_real, types)):
        casts = ["(short)$", "(signed char)$", "(unsigned char)$", "(unsigned)$", "(long)$"]
        return [*casts, "(_Bool)$", "$ / 3", "$ % 4", "($ >> 1)", "($ - (signed char)$)"]
    casts = ["(float)$", "(double)$", "(double)(float)$", "($ - (float)$)", "($ - (float)$)"]
    identities = ["(-$)", "(0 - $)", "($ + 0)", "($ - $)", "$ * 0", "($ != $)", "(int)$"]
    calls = [f"{name}{suffix(types[0])}($)" for name in words("fabs floor ceil trunc round rint")]
    return [*casts, *casts, *identities, *calls]


def roundings(types: list[str]) -> list[str]:
    """Terms whose results C fixes to the last bit, though they are seldom exact."""
    f = suffix(types[0])
    quotients = ["$ / $", "$ / 3", "1 / $", "$ * 0.1", "$ * 0.1f", "(float)((double)$ * $)"]
    calls = [f"sqrt{f}($)", f"fma{f}($, $, $)", f"fmod{f}($, $)", f"fdim{f}($, $)"]
    return [*quotients, *calls, f"($ < $ ? $ : sqrt{f}($))"]


def tests(types: list[str]) -> list[str]:
    if any(map(is_complex, types)):
        return ["$ != 0"]
    return ["$ > 0", "$ < 3", "!($ <= 0)", "!($ > 1)"]


@dataclass(frozen=True)
class Function:
    """A result of the math library, or of complex arithmetic. In `text`, @ is the suffix `f`."""

    text: str
    takes_complex: bool = False
    gives_complex: bool = False
    # The vendors' bounds and glibc's add up to about 10.
    roundings: int = 16
    # An `enum contents` of reference.h. Where terms cancel, only the modulus bounds the error.
    measure: str = "BY_PARTS"


REAL_FUNCTIONS = [
    *(
        Function(f"{name}@($)")
        for name in words("""
            sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 expm1 log log2
            log10 log1p cbrt erf erfc
        """)
    ),
    *(Function(f"{name}@($, $)") for name in words("atan2 pow hypot copysign")),
    *(Function(f"pow@($, {power})") for power in ("2", "0.5", "-1", "3")),
]
COMPLEX_FUNCTIONS = [
    *(Function(f"{name}@($)", True) for name in words("cabs carg")),
    *(Function(f"{name}@($)", True, True, 32) for name in words("cexp clog csqrt csin ccos")),
    *(Function(f"{name}@($)", True, True, 32) for name in words("ctan ctanh")),
    *[Function(text, True, True, measure="BY_NORM") for text in ("$ * $", "$ / $")] * 2,
    # The error of the logarithm is multiplied by up to 2,000.
    Function("cpow@($, complex(2.5@, 1.0@))", True, True, 8192, "FINITE_BY_NORM"),
]
