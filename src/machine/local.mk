libgpgmon_a_SOURCES += \
  src/machine/address_steps.c \
  src/machine/address_steps.h \
  src/machine/branches.c \
  src/machine/code.c \
  src/machine/code.h \
  src/machine/encoding.h \
  src/machine/instruction.h \
  src/machine/known_starts.c \
  src/machine/known_starts.h \
  src/machine/mips.c \
  src/machine/references.c \
  src/machine/references.h \
  src/machine/x86.c \
  src/machine/x86_skim.c
