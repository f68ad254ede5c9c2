# SPDX-License-Identifier: GPL-3.0-or-later
"""The x86 decoder against objdump, on all of a statically linked C library."""

import os
import re
import shutil
import subprocess

from lib import programs, tools
from lib.case import GP_GMON, Case


def listing(exe, *options):
    text = subprocess.check_output(
        [GP_GMON.parent / "testsuite/unit/list_code", exe, *options], text=True
    )
    return {
        int(a, 16): (flow, int(b, 16))
        for a, flow, b in map(str.split, text.splitlines())
    }


def objdump(exe, program):
    """{address: text} for the instructions in functions that have sizes."""
    symbols = programs.symbols(exe)
    text = subprocess.check_output(
        [program, "-dz", "--no-show-raw-insn", exe], text=True
    )
    found = (
        (int(a, 16), rest) for a, rest in re.findall(r"^ *(\w+):\t(.*)", text, re.M)
    )
    return {
        address: rest for address, rest in found if symbols.name_at(address)
    }, symbols


class Decoder(Case):
    def check(self, exe, program="objdump"):
        expected, symbols = objdump(exe, program)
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

    def new_binutils(self):
        """The folder of an assembler that knows APX: beside a viewer, or in PATH."""
        for program in os.environ.get("GP_GMON_VIEWERS", "").split(":"):
            assembler = os.path.join(os.path.dirname(program), "as")
            if shutil.which(assembler) and not self.assemble(assembler, "inc %r16\n"):
                return os.path.dirname(program)
        if self.assemble("as", "inc %r16\n"):
            self.skipTest("an assembler for APX" + tools.MISSING)
        return ""

    def assemble(self, assembler, text):
        """Write f.o, and return the errors."""
        command = [assembler, "-o", self.dir / "f.o"]
        return subprocess.run(
            command, input=text, text=True, capture_output=True
        ).stderr

    def test_apx(self):
        folder = self.new_binutils()
        sizes = [("b", "b"), ("w", "w"), ("l", "d"), ("q", "")]
        forms = """mov{s} $99,{r}; add{s} {r},8(%r17,%r18); add{s} $99,{r}
            test{s} $99,{r}; add{s} $99,{r},{r}; {{nf}} xor{s} $99,999(%r20)
            not{s} {r},{r}; shl{s} $3,{r},{r}; sar{s} %cl,{r},{r}; {{nf}} neg{s} {r}
            ccmpe{s} {{dfv=of}} $99,{r}; ctestne{s} {{dfv=}} $99,(%rax)
            inc{s} {r},{r}; adc{s} {r},{r},{r}; mov{s} f(%rip),{r}"""
        wide = """add{s} $999,{r},{r}; ccmpl{s} {{dfv=}} $999,(%r16); cmovl {r},{r},{r}
            imul{s} $999,{r},{r}; {{nf}} imul{s} $999,{r},{r}; {{nf}} imul{s} $9,{r},{r}
            shld $3,{r},{r},{r}; shrd $3,{r},{r},{r}; bt{s} $3,{r}; movzbl (%r19),%r20d
            cfcmovne (%r16),{r}; popcnt {r},{r}; and{s} $999,{r}"""
        lines = [forms.format(s=s, r=f"%r21{r}") for s, r in sizes]
        lines += [wide.format(s=s, r=f"%r21{r}") for s, r in sizes[1:]]
        lines += [
            "movabs $0x1122334455667788,%r16; pushp %rbx; push2 %r16,%rax",
            "pop2p %r16,%rax; call *%r16; call *8(%r31); call f; setzue %al",
            "rorx $3,%r16,%r17; pshufd $1,(%r16),%xmm0; vpextrd $1,%xmm0,%r16d",
            "jmpabs $0x1122334455667788; urdmsr $9,%r16; ret",
        ]
        text = ".globl f\n.type f,@function\nf:" + "\n".join(lines) + "\n.size f,.-f\n"
        self.assertEqual(self.assemble(os.path.join(folder, "as"), text), "")
        subprocess.run(["ld", "-ef", "-o", "f", "f.o"], cwd=self.dir, check=True)
        found, _ = self.check(self.dir / "f", os.path.join(folder, "objdump"))
        self.assertEqual(len(found), 4 * 15 + 3 * 13 + 14)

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
