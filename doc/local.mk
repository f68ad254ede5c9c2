## SPDX-License-Identifier: GPL-3.0-or-later
dist_man_MANS = doc/gp-gmon.1

dist_doc_DATA = COPYING NEWS README.md

## Every page and picture, placed so that the links in README.md still work.
manual_files = cd $(srcdir) && find doc -name '*.md' -o -name '*.png' -o -name '*.svg'

install-data-local:
	for file in $$($(manual_files)); do \
	  $(MKDIR_P) "$(DESTDIR)$(docdir)/$${file%/*}" \
	    && $(INSTALL_DATA) "$(srcdir)/$$file" "$(DESTDIR)$(docdir)/$$file" || exit; \
	done

uninstall-local:
	for file in $$($(manual_files)); do rm -f "$(DESTDIR)$(docdir)/$$file"; done

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = completion/gp-gmon
