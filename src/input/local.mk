libgpgmon_a_SOURCES += \
  src/input/input.h
