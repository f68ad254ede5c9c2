libgpgmon_a_SOURCES += \
  src/symbols/elf_symbols.c \
  src/symbols/elf_symbols.h \
  src/symbols/header.c \
  src/symbols/header.h \
  src/symbols/identity.c \
  src/symbols/identity.h \
  src/symbols/labels.c \
  src/symbols/labels.h \
  src/symbols/object.c \
  src/symbols/object.h \
  src/symbols/plt.c \
  src/symbols/plt.h \
  src/symbols/symbols.c \
  src/symbols/symbols.h
