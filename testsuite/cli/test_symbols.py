# SPDX-License-Identifier: GPL-3.0-or-later
"""Where names and lines come from: odd code, debug files and listings."""

import gzip
import os
import re
import shutil
import subprocess

from lib import gmon, layouts, programs
from lib.case import Case

EXAMPLE = programs.WORKLOADS / "cross.c"

ODD_CODE = """
.macro filler; .fill 63,1,0x90; ret; .endm
.macro function name; .type \\name,@function; \\name: filler; .size \\name,64; .endm
.section .note.GNU-stack,"",@progbits
.text
.p2align 6
.globl main
function main
.type sizeless,@function; sizeless: filler
untyped: filler
.type outer,@function; outer: filler
inner: filler; .size outer,128
.type resolver,@gnu_indirect_function; resolver: filler; .size resolver,64
.type a_long_alias,@function; .size a_long_alias,64; a_long_alias:
function short
function f.isra.0
filler
function after_gap
call puts@PLT; call _Znwm@PLT
filler
function last
"""

FIRMWARE = """
#define KEEP __attribute__ ((section (".flash." STRING (__LINE__))))
#define STRING(x) QUOTE (x)
#define QUOTE(x) #x
volatile int sink;
KEEP void discarded (void) { sink = 1; sink = 2; sink = 3; sink = 4; sink = 5; }
KEEP void reset (void) {
  sink = 6;
  sink = 7; }
__attribute__ ((section (".fast"))) void in_ram (void) {
  sink = 8;
  sink = 9; }
"""

FIRMWARE_LAYOUT = """
ENTRY (reset)
SECTIONS {
  .flash 0 : { *(.flash.*) }
  .fast 0x20000000 : { KEEP (*(.fast)) }
  .bss 0x30000000 : { *(.bss*) }
}
"""


def tool(*command):
    return subprocess.check_output(command)


class SymbolsCase(Case):
    def assert_times(self, experiment, wanted, **options):
        """Expect exactly these functions to have these samples of their own."""
        for viewer in self.viewers():
            rows = viewer.table(experiment, "-functions", **options)
            shown = [(name, round(100 * row[0])) for name, row in rows if row[0]]
            self.assertCountEqual(
                shown, [("<Total>", sum(wanted.values())), *wanted.items()]
            )

    def assert_has_lines(self, experiment):
        for viewer in self.viewers():
            self.assertEqual(viewer.lines(experiment)["leaf", 8].calls, 6000)

    def copy_example(self, *flags):
        """Return a private copy of the example, its original, and its profile."""
        original, profile = programs.example(*flags)
        return shutil.copy(original, self.dir / "exe"), original, profile


class OddCode(SymbolsCase):
    def build(self, *flags):
        source = self.write("odd.s", ODD_CODE)
        exe = programs.compile_to(
            self.dir / "exe", source, "-g0", *flags, compiler="g++"
        )
        return exe, programs.symbols(exe)

    def test_labels_and_gaps(self):
        exe, symbols = self.build()
        at = symbols.address
        gaps = at["f.isra.0"] + 64, at["after_gap"] + 64
        places = {
            **{n: at[n] for n in ["main", "sizeless", "untyped", "resolver", "short"]},
            **{n: at[n] for n in ["f.isra.0", "after_gap", "last"]},
            **{f"<static>@{gap:#x}": gap for gap in gaps},
            "outer": at["inner"],
        }
        wanted = {name: count for count, name in enumerate(places, 1)}
        profile = symbols.empty_profile()
        for name, address in places.items():
            profile.sample(address + 32, wanted[name])
        self.write("gmon.out", profile.encode())
        self.assert_times(self.convert(exe), wanted)

    def check_plt(self, *flags):
        exe, symbols = self.build(*flags)
        stubs = programs.Symbols(tool("nm", "--synthetic", exe).decode()).address
        profile = symbols.empty_profile()
        profile.sample(stubs["puts@plt"], 2).sample(stubs["_Znwm@plt"] + 4, 3)
        profile.sample(stubs["__cxa_finalize@plt"] + 4, 5)
        self.write("gmon.out", profile.encode())
        last = "__cxa_finalize@plt" if "-fuse-ld=lld" in flags else "<plt>"
        wanted = {"puts@plt": 2, "operator new(unsigned long)@plt": 3, last: 5}
        self.assert_times(self.convert(exe), wanted)

    def test_plt(self):
        self.check_plt()

    def test_plt_with_branch_tracking(self):
        self.check_plt("-Wl,-z,ibtplt,-z,now")

    def test_plt_of_lld(self):
        self.check_plt("-fuse-ld=lld")

    def test_plt_of_a_static_program(self):
        source = self.write(
            "copy.c",
            "#include <string.h>\n"
            "int main (int c, char **v) { return strlen (*v) + c; }",
        )
        exe = programs.compile_to(self.dir / "exe", source, "-static")
        calls = [text for _, text in programs.instructions(exe, "main")]
        stub = [re.match(r"call +(\w+)", text) for text in calls if "call" in text][-1]
        profile = programs.symbols(exe).empty_profile().sample(int(stub[1], 16), 4)
        self.write("gmon.out", profile.encode())
        self.assert_times(self.convert(exe), {"strlen@plt": 4})


class Firmware(SymbolsCase):
    def setUp(self):
        super().setUp()
        self.exe = self.dir / "firmware"
        layout = self.write("layout.ld", FIRMWARE_LAYOUT)
        flags = ["-O1", "-g", "-m32", "-fno-pic", "-fcf-protection=none", "-static"]
        flags += ["-nostdlib", "-T", layout, "-Wl,--gc-sections,--build-id=none"]
        tool("gcc", *flags, "-o", self.exe, self.write("firmware.c", FIRMWARE))
        # Each store is 10 bytes long.
        flash = layouts.Run(0, 24, {4: 1, 12: 2}, word=4)
        ram = layouts.Run(0x20000000, 0x20000018, {0x2000000C: 4}, word=4)
        records = [layouts.histogram_record(r, r.plain_bins()) for r in (flash, ram)]
        self.write("gmon.out", layouts.tagged(flash, *records))

    def test_code_at_address_0_and_outside_text(self):
        self.assert_times(self.convert(self.exe), {"reset": 3, "in_ram": 4})

    def test_discarded_code_lends_no_lines(self):
        tool("objcopy", "--only-keep-debug", self.exe, self.dir / "debug")
        for operands in [self.exe], []:
            experiment = self.convert("--symbols", "debug", *operands, "gmon.out")
            for viewer in self.viewers():
                rows = viewer.lines(experiment)
                self.assertEqual(
                    {place: row.self for place, row in rows.items() if row.self},
                    {("reset", 8): 0.01, ("reset", 9): 0.02, ("in_ram", 12): 0.04},
                )

    def test_listing_alone(self):
        self.write("listing", tool("nm", self.exe))
        experiment = self.convert("--symbols", "listing", "gmon.out")
        self.assert_times(experiment, {"reset": 3, "in_ram": 4})

    def test_thumb_listing_with_bins_at_odd_addresses(self):
        exe, at = programs.firmware(self.dir)
        self.write("listing", tool("nm", "-S", exe))
        samples = {at["idle"]: 60, at["work"] + 2: 30, at["_start"]: 10}
        run = layouts.Run(min(samples) - 1, max(samples) + 3, samples, word=4)
        record = layouts.histogram_record(run, run.plain_bins())
        self.write("gmon.out", layouts.tagged(run, record))
        experiment = self.convert("--symbols", "listing", "gmon.out")
        self.assert_times(experiment, {"idle": 60, "work": 30, "_start": 10})


class DebugFiles(SymbolsCase):
    def split(self, exe, debug, *options, strip="--strip-all", link=True):
        debug.parent.mkdir(parents=True, exist_ok=True)
        tool("objcopy", "--only-keep-debug", *options, exe, debug)
        tool("objcopy", strip, *[f"--add-gnu-debuglink={debug}"] * link, exe)
        return debug

    def check(self, *flags, place="exe.debug", options=(), given=False, **how):
        exe, original, profile = self.copy_example(*flags)
        debug = self.split(exe, self.dir / place, *options, **how)
        experiment = self.convert(*["--symbols", debug] * given, exe, profile)
        debug.unlink()
        os.unlink(exe)
        self.assert_exact(experiment, original, profile)
        self.assert_has_lines(experiment)

    def test_link(self):
        self.check()

    def test_link_with_a_checksum_only(self):
        self.check("-Wl,--build-id=none", place=".debug/exe.debug")

    def test_link_for_the_lines_alone(self):
        self.check(strip="--strip-debug")

    def test_build_id(self):
        self.check(
            "-Wl,--build-id=0x1234abcd", place=".build-id/12/34abcd.debug", link=False
        )

    def test_given_on_the_command_line(self):
        self.check(place="elsewhere/x", link=False, given=True)

    def test_compressed(self):
        self.check(options=["--compress-debug-sections=zlib"])

    def test_compressed_in_the_old_way(self):
        self.check(options=["--compress-debug-sections=zlib-gnu"])

    def test_dwarf_5(self):
        self.check("-gdwarf-5")

    def test_dwarf_of_64_bits(self):
        self.check("-gdwarf-5", "-gdwarf64", "-gno-as-loc-support")

    def test_a_program_as_its_own_debug_file(self):
        exe, profile = programs.example("-gdwarf-5", compiler="clang")
        self.assert_has_lines(self.convert("--symbols", exe, exe, profile))

    def test_without_the_program(self):
        exe, original, profile = self.copy_example()
        debug = self.split(exe, self.dir / "exe.debug")
        experiment = self.convert("--symbols", debug, profile)
        self.assert_exact(experiment, original, profile)
        self.assert_has_lines(experiment)
        for viewer in self.viewers():
            listing = viewer.text(experiment, "-disasm", "leaf")
            self.assertNotRegex(listing, r"\] +\w+: +[a-z]")

    def test_missing(self):
        exe, _, profile = self.copy_example()
        self.split(exe, self.dir / "exe.debug").unlink()
        self.refuse("exe: stripped.*exe.debug was not found", exe, profile)

    def test_a_fifo_in_its_place_does_not_hang(self):
        exe, _, profile = self.copy_example()
        self.split(exe, self.dir / "exe.debug").unlink()
        os.mkfifo(self.dir / "exe.debug")
        done = self.gp_gmon(exe, profile, status=1, timeout=10)
        self.assertRegex(done.stderr, "exe.debug: .*regular file")

    def test_wrong_checksum(self):
        exe, _, profile = self.copy_example("-Wl,--build-id=none")
        with open(self.split(exe, self.dir / "exe.debug"), "ab") as debug:
            debug.write(b"\0")
        self.refuse("exe.debug: not from the same build.*checksum", exe, profile)

    def test_of_another_build(self):
        exe, _, profile = self.copy_example()
        other = programs.compile_to(self.dir / "other", EXAMPLE, "-O2")
        self.refuse("other: .*build ids differ", "--symbols", other, exe, profile)

    def test_of_another_build_without_ids(self):
        exe, _, profile = self.copy_example("-Wl,--build-id=none")
        source = self.write("c.c", EXAMPLE.read_text().replace("1664525", "1664527"))
        other = programs.compile_to(self.dir / "other", source, "-Wl,--build-id=none")
        self.refuse("other: .*code differs", "--symbols", other, exe, profile)

    def test_stripped_library_keeps_its_exported_names(self):
        flags = ["-shared", "-fPIC", "-fno-toplevel-reorder"]
        library = programs.compile_to(self.dir / "lib.so", EXAMPLE, *flags)
        at = programs.symbols(library).address
        tool("strip", library)
        run = layouts.Run(0x1000, 0x2000, {at["leaf"] + 8: 3, at["light"] + 8: 2})
        self.write("profile", layouts.ld_profile(run))
        wanted = {"leaf": 3, f"<static>@{at['light']:#x}": 2}
        self.assert_times(self.convert(library, "profile"), wanted)

    def test_a_renamed_function_makes_another_build(self):
        """The build id does not cover the symbol table."""
        exe, _, profile = self.copy_example()
        first = self.convert(exe, profile, name="1.er")
        os.replace(self.write("new", exe.read_bytes().replace(b"odd\0", b"ODD\0")), exe)
        second = self.convert(exe, profile, name="2.er")
        for viewer in self.viewers():
            rows = viewer.functions([first, second])
            self.assertEqual((rows["odd"].calls, rows["ODD"].calls), (15000, 15000))


class Listings(SymbolsCase):
    def setUp(self):
        super().setUp()
        self.exe, self.original, self.profile = self.copy_example()
        self.text = tool("nm", "-S", self.exe)

    def folded(self, listing, *operands):
        self.write("listing", listing)
        arguments = ["--folded", "-", "--symbols", "listing", *operands, self.profile]
        return self.gp_gmon(*arguments).stdout

    def test_with_and_without_sizes_and_the_program(self):
        for listing in self.text, tool("nm", "-n", self.exe):
            self.write("listing", listing)
            tool("strip", self.exe)
            for operands in [self.exe], []:
                experiment = self.convert(
                    "--symbols", "listing", *operands, self.profile
                )
                self.assert_exact(experiment, self.original, self.profile)

    def test_lines_still_come_from_the_program(self):
        listing = self.write("listing", self.text)
        self.assert_has_lines(
            self.convert("--symbols", listing, self.exe, self.profile)
        )

    def test_every_spelling_gives_the_same_result(self):
        lines = self.text.splitlines(keepends=True)
        spellings = {
            "CRLF": self.text.replace(b"\n", b"\r\n"),
            "CR": self.text.replace(b"\n", b"\r"),
            "byte order mark": b"\xef\xbb\xbf" + self.text,
            "blank lines": b"\n" + self.text.replace(b"\n", b"\n \t\n"),
            "trailing blanks": self.text.replace(b"\n", b"  \n"),
            "no last newline": self.text.rstrip(),
            "reversed": b"".join(reversed(lines)),
            "heading": b"\nexe:\n" + self.text,
            "with lines": tool("nm", "-S", "-l", self.exe),
            "gzip": gzip.compress(self.text),
        }
        plain = self.folded(self.text)
        self.assertIn("main;heavy;leaf ", plain)
        for name, listing in spellings.items():
            self.assertEqual(self.folded(listing), plain, name)

    def test_from_a_pipe(self):
        arguments = ["--folded", "-", "--symbols", "/dev/stdin", self.profile]
        done = self.gp_gmon(*arguments, input=self.text.decode())
        self.assertEqual(done.stdout, self.folded(self.text))

    def test_kallsyms_and_demangled_names(self):
        text, module = 0xFFFFFFFF81000000, 0xFFFFFFFFC0000000
        name = "std::vector<int, a b>::at(unsigned long) const"
        self.write(
            "kallsyms",
            "0000000000000000 A fixed_percpu_data\n"
            f"{text:x} T _text\n{text:x} T startup_64\n{text:x} T _stext\n"
            f"{text + 0x40:x} W {name}\n{text + 0x80:x} T _etext\n"
            f"{module:x} t probe\t[driver]\n{module + 0x40:x} d table\t[driver]\n",
        )
        runs = [
            layouts.Run(text, text + 0x80, {text + 8: 1, text + 0x48: 2}),
            layouts.Run(module, module + 0x40, {module + 8: 3}),
        ]
        records = [layouts.histogram_record(run, run.plain_bins()) for run in runs]
        self.write("gmon.out", layouts.tagged(runs[0], *records))
        experiment = self.convert("--symbols", "kallsyms", "gmon.out")
        self.assert_times(experiment, {"startup_64": 1, name: 2, "probe": 3})

    def test_bad_listings_are_refused_with_the_cause(self):
        causes = {
            "file is empty": b"",
            "line 2 is not": b"00001000 T f\nmain T 1000 20\n",
            "ASCII or UTF-8": self.text.decode().encode("utf-16"),
            "no functions are listed": b"00004000 D data\n",
            "every address is 0": b"00000000 T f\n00000000 T g\n",
            "none of these functions": b"70000000 T f\n",
        }
        for cause, listing in causes.items():
            self.write("listing", listing)
            operands = self.exe, self.profile
            self.refuse(f"listing: .*{cause}", "--symbols", "listing", *operands)

    def test_another_build_s_listing_is_refused(self):
        other = programs.compile_to(self.dir / "other", EXAMPLE, "-O0")
        self.write("listing", tool("nm", other))
        self.assertTrue(gmon.read(self.profile).arcs)
        operands = "--symbols", "listing", self.exe, self.profile
        self.refuse(
            "listing: not from the same build as .*exe: the program has no", *operands
        )
        tool("strip", self.exe)
        self.refuse("not from the same build.*start in the middle", *operands)


STATICS = """
#define LOOP(n) { double x = 2; while (turns--) x = n / x; return x; }
double cold (long turns) LOOP (5)
static double hot (long turns) LOOP (3)
static double other (long turns) LOOP (7)
int main (int c, char **v) { return cold (c) + hot (c) + other (c) < 0; }
"""


class PartialListings(Case):
    """All the time is in hot, which the listings leave out."""

    def setUp(self):
        super().setUp()
        source = self.write("statics.c", STATICS)
        self.exe = programs.compile_to(self.dir / "exe", source, "-O0")
        self.at = programs.symbols(self.exe).address
        profile = gmon.read(programs.run(self.exe))
        profile.bins.clear()
        self.write("calls", profile.sample(self.at["hot"] + 32, 100).encode())
        profile.arcs = []
        self.write("samples", profile.encode())
        tool("strip", "-o", self.dir / "stripped", self.exe)

    def outcome(self, listing, *operands):
        """Return the name that gets the time, or the message."""
        self.write("listing", listing)
        arguments = "--folded", "-", "--symbols", "listing", *operands
        done = self.gp_gmon(*arguments, status=None)
        return done.stderr if done.returncode else done.stdout.split(";")[-1]

    def check(self, listing, pattern):
        for program in [], ["stripped"], ["exe"]:
            for profile in "calls", "samples":
                self.assertRegex(self.outcome(listing, *program, profile), pattern)

    def test_a_whole_listing_names_it(self):
        self.check(tool("nm", self.exe), "^hot 1000000")

    def test_global_symbols_only(self):
        self.check(tool("nm", "-g", self.exe), "only global symbols.*nm -S")
        self.check(tool("nm", "-gS", self.exe), "^<static>@")

    def test_sizes_in_place_of_addresses(self):
        self.check(tool("nm", "--size-sort", self.exe), "sizes in place of addresses")
        self.check(tool("nm", "--size-sort", "-S", self.exe), "^hot 1000000")

    def test_cut_short(self):
        whole = tool("nm", "-n", self.exe)
        listing = whole[: whole.index(b"%016x t hot" % self.at["hot"])]
        self.check(listing, "^<static>@|^<Unknown>|does not belong")

    def test_one_function_missing(self):
        listing = re.sub(rb".* hot\n", b"", tool("nm", self.exe))
        for program in "stripped", "exe":
            name = self.outcome(listing, program, "samples")
            self.assertEqual(name, f"<static>@{self.at['hot']:#x} 1000000\n")
        self.assertRegex(self.outcome(listing, "calls"), "incomplete.*between cold and")

    def test_names_that_changed_places(self):
        listing = tool("nm", "-S", self.exe).replace(b" hot", b" x")
        listing = listing.replace(b" other", b" hot").replace(b" x", b" other")
        self.assertIn("not from the same build", self.outcome(listing, "exe", "calls"))

    def test_a_whole_listing_has_more_than_a_stripped_program_shows(self):
        """An exported name is a static's too, and a function has two entries."""
        more = self.write(
            "more.c",
            r"""void hot (void) {}
            asm (".globl a, b; a: .cfi_startproc; nop; b: ret; .cfi_endproc");""",
        )
        exe = self.dir / "more"
        programs.compile_to(exe, self.dir / "statics.c", more, "-O0", "-rdynamic")
        profile = programs.run(exe)
        self.write("listing", tool("nm", "-S", exe))
        tool("strip", exe)
        self.convert("--symbols", "listing", exe, profile)

    def test_a_listing_in_which_one_boundary_has_moved(self):
        old, new = (b"%016x t" % (self.at["other"] - n) for n in (0, 8))
        listing = tool("nm", self.exe).replace(old, new[:-1] + b"T")
        self.assertIn("in the middle", self.outcome(listing, "stripped", "samples"))

    def test_every_style_of_nm_agrees_with_a_static_program(self):
        exe, profile = programs.example("-static")
        tool("strip", "-o", self.dir / "static", exe)
        for options in [], ["-S"], ["-C", "--synthetic"]:
            self.write("listing", tool("nm", *options, exe))
            for program in exe, "static":
                done = self.gp_gmon("--info", "--symbols", "listing", profile, program)
                self.assertRegex(done.stdout, "evidence: +full")
