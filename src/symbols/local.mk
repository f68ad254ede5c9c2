libgpgmon_a_SOURCES += \
  src/symbols/symbols.h
