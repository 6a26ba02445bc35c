"""What each opcode of pie.tab does, stated on whole numbers and without the simulator's decoder."""

import operator
import re
from dataclasses import dataclass

BITS_32 = 2**32 - 1


@dataclass
class State:
    a: list
    f: list
    q: list
    qacc: int
    accx: int
    sar: int
    sar_byte: int
    memory: bytearray
    base: int
    """The address of `memory`."""

    def _span(self, address, size):
        start = (address & BITS_32) // size * size - self.base
        assert 0 <= start <= len(self.memory) - size
        return slice(start, start + size)

    def load(self, address, size):
        return int.from_bytes(self.memory[self._span(address, size)], "little")

    def store(self, address, size, value):
        self.memory[self._span(address, size)] = (value % 256**size).to_bytes(size, "little")


def cut(value, bits, signed=False):
    value %= 2**bits
    return value - 2**bits if signed and value >> bits - 1 else value


def split(value, bits, signed=False, total=128):
    return [cut(value >> place, bits, signed) for place in range(0, total, bits)]


def join(lanes, bits):
    return sum(cut(lane, bits) << bits * index for index, lane in enumerate(lanes))


def insert(value, place, bits, part):
    return value & ~(2**bits - 1 << place) | cut(part, bits) << place


def clamp(value, bits, signed=True):
    low = -(2 ** (bits - 1)) * signed
    return max(low, min(value, low + 2**bits - 1))


def window(state, low, high):
    return cut((state.q[high] << 128 | state.q[low]) >> 8 * state.sar_byte, 128)


def arithmetic(old, new, name, operands):
    """Lanewise operations, and those on the accumulators, whose name has a type such as s8."""
    verb, letter, digits, target = re.fullmatch(r"(.*)\.([su])(\d+)(\.\w+)?", name).groups()
    bits, signed = int(digits), letter == "s"
    wide = bits * 5 // 2
    sums = split(old.qacc, wide, signed, 320) if target else None

    def lanes(register):
        return split(old.q[register], bits, signed)

    if verb == "mov":
        new.qacc = join(lanes(*operands), wide)
    elif verb == "srcmb":
        shifted = [lane >> old.a[operands[1]] % (4 * bits) for lane in sums]
        new.qacc = join(shifted, wide)
        new.q[operands[0]] = join([clamp(lane, bits) for lane in shifted], bits)
    elif target:
        x, y = lanes(operands[0]), lanes(operands[1])
        y = [y[operands[2]]] * len(y) if verb == "vsmulas" else y
        products = list(map(operator.mul, x, y, strict=True))
        if target == ".accx":
            new.accx = cut(clamp(cut(old.accx, 40, signed) + sum(products), 40, signed), 40)
        else:
            new.qacc = join(
                [clamp(n, wide, signed) for n in map(operator.add, sums, products, strict=True)],
                wide,
            )
    else:
        if verb == "vrelu":
            x = lanes(operands[0])
            y = [cut(old.a[operands[1]], bits, True)] * len(x)
        else:
            x, y = lanes(operands[1]), lanes(operands[2])

        def leak(x, slope):
            return x if x > 0 else x * slope >> old.a[operands[-1]] % (4 * bits)

        function = {
            "vadds": lambda x, y: clamp(x + y, bits),
            "vsubs": lambda x, y: clamp(x - y, bits),
            "vmul": lambda x, y: x * y >> old.sar,
            "vmax": max,
            "vmin": min,
            "vcmp.eq": lambda x, y: -(x == y),
            "vcmp.gt": lambda x, y: -(x > y),
            "vcmp.lt": lambda x, y: -(x < y),
            "vrelu": leak,
            "vprelu": leak,
        }[verb]
        new.q[operands[0]] = join(map(function, x, y, strict=True), bits)


def access(old, new, name, address, registers):
    """Loads and stores, apart from what happens to the pointer."""
    if name in ("vld.128", "ld.qr", "ld.128.usar"):
        new.q[registers[0]] = old.load(address, 16)
        new.sar_byte = address % 16 if "usar" in name else old.sar_byte
    elif name in ("vst.128", "st.qr"):
        new.store(address, 16, old.q[registers[0]])
    elif match := re.fullmatch(r"v(ld|st)\.([lh])\.64", name):
        place, value = 64 * (match[2] == "h"), old.q[registers[0]]
        if match[1] == "ld":
            new.q[registers[0]] = insert(value, place, 64, old.load(address, 8))
        else:
            new.store(address, 8, value >> place)
    elif match := re.fullmatch(r"vldbc\.(\d+)", name):
        bits = int(match[1])
        new.q[registers[0]] = join([old.load(address, bits // 8)] * (128 // bits), bits)
    elif name.startswith("ldf"):
        for index, register in enumerate(reversed(registers)):
            new.f[register] = split(old.load(address, 4 * len(registers)), 32)[index]
    elif name.startswith("stf"):
        new.store(address, 4 * len(registers), join([old.f[n] for n in reversed(registers)], 32))
    elif match := re.fullmatch(r"ldqa\.([su])(\d+)\.128", name):
        bits = int(match[2])
        new.qacc = join(split(old.load(address, 16), bits, match[1] == "s"), bits * 5 // 2)
    elif match := re.fullmatch(r"(ld|st)\.qacc_([lh])\.([lh])\.(\d+)", name):
        place, bits = 160 * (match[2] == "h") + 128 * (match[3] == "h"), int(match[4])
        if match[1] == "ld":
            new.qacc = insert(old.qacc, place, bits, old.load(address, bits // 8))
        else:
            new.store(address, bits // 8, old.qacc >> place)
    elif name == "ld.accx":
        new.accx = cut(old.load(address, 8), 40)
    else:
        assert name == "st.accx"
        new.store(address, 8, old.accx)


def user_register(old, new, name, register):
    verb, field, half, word = re.fullmatch(
        r"(...)\.(qacc|accx|sar_byte)_?([lh])?_?(\d)?", name
    ).groups()
    place = 160 * (half == "h") + 32 * int(word or 0)
    if verb == "rur":
        new.a[register] = cut(getattr(old, field) >> place, 32)
    else:
        value = insert(getattr(old, field), place, 32, old.a[register])
        setattr(new, field, cut(value, {"qacc": 320, "accx": 40, "sar_byte": 4}[field]))


def fused(old, new, match, operands):
    name, kind, stepping, qup = match.groups()
    register, pointer, *rest = operands
    size = (2 if "16" in name else 1) if kind == "ldbc" else 16
    step = size if stepping == "incp" else rest.pop(0)
    plain = {"ld": "vld.128", "st": "vst.128", "ldbc": f"vldbc.{8 * size}"}[kind]
    access(old, new, plain, old.a[pointer], [register])
    new.a[pointer] = cut(old.a[pointer] + (old.a[step] if stepping == "xp" else step), 32)
    if qup or name == "src.q":
        *rest, low, high = rest
        new.q[low] = window(old, low, high)
    if name != "src.q":
        arithmetic(old, new, name, rest)


def execute(old, new, name, operands):
    """Writes into `new`, which begins as a copy of `old`. Registers are given by number."""
    name = name.removeprefix("ee.")
    first, second, third, *_ = *operands, None, None, None
    if match := re.fullmatch(r"(.*)\.(ld|st|ldbc)\.(ip|xp|incp)(\.qup)?", name):
        fused(old, new, match, operands)
    elif name.endswith((".ip", ".xp")):
        *registers, pointer, step = operands
        access(old, new, name[:-3], old.a[pointer], registers)
        new.a[pointer] = cut(old.a[pointer] + (old.a[step] if name[-2] == "x" else step), 32)
    elif name.startswith("vldbc") or name in ("ld.qr", "st.qr"):
        access(old, new, name, old.a[second] + (third or 0), [first])
    elif name in ("ldxq.32", "stxq.32"):
        address, place = old.a[third] + 4 * split(old.q[second], 16)[operands[4]], 32 * operands[3]
        if name == "ldxq.32":
            new.q[first] = insert(old.q[first], place, 32, old.load(address, 4))
        else:
            new.store(address, 4, old.q[first] >> place)
    elif name[1:3] == "ur":
        user_register(old, new, name, first)
    elif name in ("muluh", "mulsh"):
        x, y = (cut(old.a[n], 32, name == "mulsh") for n in (second, third))
        new.a[first] = cut(x * y >> 32, 32)
    elif name in ("zero.accx", "zero.qacc"):
        setattr(new, name[5:], 0)
    elif name == "srs.accx":
        shifted = cut(old.accx, 40, True) >> old.a[second] % 64
        new.accx, new.a[first] = cut(shifted, 40), cut(clamp(shifted, 32), 32)
    elif name == "movi.32.a":
        new.a[second] = split(old.q[first], 32)[third]
    elif match := re.fullmatch(r"v(un)?zip\.(\d+)", name):
        bits = int(match[2])
        x, y = split(old.q[first], bits), split(old.q[second], bits)
        zipped = [lane for pair in zip(x, y, strict=True) for lane in pair]
        lanes = (x + y)[::2] + (x + y)[1::2] if match[1] else zipped
        new.q[first], new.q[second] = split(join(lanes, bits), 128, total=256)
    elif re.search(r"\.[su]\d", name):
        arithmetic(old, new, name, operands)
    else:
        q = old.q
        new.q[first] = {
            "zero.q": lambda: 0,
            "mv.qr": lambda: q[second],
            "notq": lambda: cut(~q[second], 128),
            "andq": lambda: q[second] & q[third],
            "orq": lambda: q[second] | q[third],
            "xorq": lambda: q[second] ^ q[third],
            "vsl.32": lambda: join([n << old.sar for n in split(q[second], 32)], 32),
            "vsr.32": lambda: join([n >> old.sar for n in split(q[second], 32, True)], 32),
            "movi.32.q": lambda: insert(q[first], 32 * third, 32, old.a[second]),
            "src.q": lambda: window(old, second, third),
            "src.q.qup": lambda: window(old, second, third),
        }[name]()
        if name == "src.q.qup":
            new.q[second] = q[third]
