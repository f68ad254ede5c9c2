libgpgmon_a_SOURCES += \
  src/experiment/standin.h

libgpgmon_a_SOURCES += \
  src/experiment/standin.c \
  src/experiment/standin_elf.c \
  src/experiment/standin_elf.h
