## SPDX-License-Identifier: GPL-3.0-or-later
libgpgmon_a_SOURCES += \
  src/experiment/address_space.c \
  src/experiment/address_space.h \
  src/experiment/archive.c \
  src/experiment/archive.h \
  src/experiment/data_files.c \
  src/experiment/data_files.h \
  src/experiment/experiment.c \
  src/experiment/experiment.h \
  src/experiment/xml_files.c
