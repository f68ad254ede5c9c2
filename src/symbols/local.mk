libgpgmon_a_SOURCES += \
  src/symbols/debug_file.c \
  src/symbols/debug_file.h \
  src/symbols/dwarf_data.c \
  src/symbols/dwarf_data.h \
  src/symbols/dwarf_files.c \
  src/symbols/dwarf_files.h \
  src/symbols/dwarf_lines.c \
  src/symbols/dwarf_lines.h \
  src/symbols/elf_symbols.c \
  src/symbols/elf_symbols.h \
  src/symbols/header.c \
  src/symbols/header.h \
  src/symbols/identity.c \
  src/symbols/identity.h \
  src/symbols/labels.c \
  src/symbols/labels.h \
  src/symbols/listing.c \
  src/symbols/listing.h \
  src/symbols/object.c \
  src/symbols/object.h \
  src/symbols/pe_symbols.c \
  src/symbols/pe_symbols.h \
  src/symbols/plt.c \
  src/symbols/plt.h \
  src/symbols/symbols.c \
  src/symbols/symbols.h
