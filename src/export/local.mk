libgpgmon_a_SOURCES += \
  src/export/export.c \
  src/export/export.h \
  src/export/folded.c \
  src/export/names.c \
  src/export/names.h \
  src/export/pprof.c

nodist_libgpgmon_a_SOURCES = src/export/pprof.pb-c.c
BUILT_SOURCES += src/export/pprof.pb-c.c
CLEANFILES += src/export/pprof.pb-c.c src/export/pprof.pb-c.h
EXTRA_DIST += src/export/pprof.proto

## So that a target such as bench works before the first "make all".
src/export/pprof.$(OBJEXT): src/export/pprof.pb-c.c

src/export/pprof.pb-c.c: src/export/pprof.proto
	$(AM_V_GEN)$(MKDIR_P) src/export && $(PROTOC) --c_out=src/export \
	  --proto_path=$(srcdir)/src/export $(srcdir)/src/export/pprof.proto
