## SPDX-License-Identifier: GPL-3.0-or-later
# A non-recursive build of 100 libraries of 100 files, for make -n.
digits := 0 1 2 3 4 5 6 7 8 9
hundred := $(foreach a,$(digits),$(addprefix $a,$(digits)))
uniq = $(if $1,$(firstword $1) $(call uniq,$(filter-out $(firstword $1),$1)))
includes = $(addprefix -I,$(call uniq,$(dir $^) include common))
CFLAGS = -O2 $(includes) $(if $(filter %0.o,$@),-g) -DUNIT=$(basename $(notdir $@))

define library
$1_sources := $$(patsubst %,$1/file%.c,$$(hundred))
$1_objects := $$($1_sources:.c=.o)
$$($1_objects): $$(foreach d,$$(digits),include/header$$d.h) $1/local.h
$$($1_sources) $1/local.h: ; @:
$1.a: $$($1_objects) ; $$(AR) rc $$@ $$(sort $$^)
all: $1.a
endef

all:
include/%.h: ; @:
$(foreach n,$(hundred),$(eval $(call library,lib$n)))
