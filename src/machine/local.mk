libgpgmon_a_SOURCES += \
  src/machine/branches.c \
  src/machine/code.c \
  src/machine/code.h \
  src/machine/instruction.h \
  src/machine/x86.c
