dist_man_MANS = doc/gp-gmon.1

dist_doc_DATA = README.md NEWS

manualdir = $(docdir)/doc
dist_manual_DATA =

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = completion/gp-gmon
