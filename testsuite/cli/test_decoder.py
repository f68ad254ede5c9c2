"""The x86 decoder against objdump, on all of a statically linked C library."""

import re
import subprocess

from lib import programs
from lib.case import GP_GMON, Case


def listing(exe, *options):
    text = subprocess.check_output(
        [GP_GMON.parent / "testsuite/unit/list_code", exe, *options], text=True
    )
    return {
        int(a, 16): (flow, int(b, 16))
        for a, flow, b in map(str.split, text.splitlines())
    }


def objdump(exe):
    """{address: text} for the instructions in functions that have sizes."""
    symbols = programs.symbols(exe)
    text = subprocess.check_output(
        ["objdump", "-dz", "--no-show-raw-insn", exe], text=True
    )
    found = (
        (int(a, 16), rest) for a, rest in re.findall(r"^ *(\w+):\t(.*)", text, re.M)
    )
    return {
        address: rest for address, rest in found if symbols.name_at(address)
    }, symbols


class Decoder(Case):
    def check(self, exe):
        expected, symbols = objdump(exe)
        found = {a: each for a, each in listing(exe).items() if symbols.name_at(a)}
        # objdump joins FWAIT to the instruction after it.
        extra = {
            a
            for a in set(found) - set(expected)
            if not expected.get(a - 1, "").startswith("f")
        }
        self.assertEqual((set(expected) - set(found), extra), (set(), set()))
        for address, text in expected.items():
            call = re.search(r"\bcall +(\*|\w+)", text)
            flow, target = found[address]
            self.assertEqual(flow in ["call", "indirect"], bool(call), text)
            if call and call[1] != "*":
                self.assertEqual((flow, target), ("call", int(call[1], 16)), text)
        return found, symbols

    def test_x86_64(self):
        exe, _ = programs.example("-static")
        whole, symbols = self.check(exe)
        self.assertGreater(len(whole), 50000)
        by_bins = {
            address for address in listing(exe, "bins") if symbols.name_at(address)
        }
        self.assertEqual(by_bins ^ set(whole), set())

    def test_i386(self):
        text = """.globl f\n.type f,@function\nf: mov 0x11223344,%eax
            les (%eax),%ecx; bound %eax,(%ebx); addr16 mov 0x1234(%bx,%si),%ax
            addr16 mov 0x1234,%al; addr16 mov 0x1234,%ecx; enter $4,$1
            inc %eax; lcall $1,$2; vaddps %ymm1,%ymm2,%ymm3
            vpalignr $3,4(%esp),%xmm1,%xmm2; vaddps 64(%eax),%zmm1,%zmm2
            testw $9,(%eax); notl (%eax); call f; call *8(%ebx); ret $4
            .size f,.-f\n"""
        subprocess.run(
            ["as", "--32", "-o", "f.o"], input=text, text=True, cwd=self.dir, check=True
        )
        subprocess.run(
            ["ld", "-melf_i386", "-ef", "-o", "f", "f.o"], cwd=self.dir, check=True
        )
        self.assertEqual(len(self.check(self.dir / "f")[0]), 17)
