# Every path in the installed tree is found from another, so the tree can be moved.
PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/^.define LANLTRACE_VERSION "\(.*\)"/\1/p' common/base/version.h)
TREE = $(DESTDIR)$(PREFIX)
WRAPPERS := $(addprefix libexec/lanltrace/,mpirun mpiexec srun)
HOOKS := $(addprefix share/lanltrace/mpirun_dbg.,lanltrace ltrace)
COMPLETIONS := share/bash-completion/completions
MAN_PAGES := $(wildcard packaging/man/*.1)
GUIDES := $(wildcard README.md docs/*)
EXAMPLES := $(wildcard packaging/example/*.c)
INSTALLED := $(PROGRAMS:$(BUILD)/%=%) $(WRAPPERS) $(HOOKS) share/modulefiles/mpitrace \
	$(COMPLETIONS)/lanltrace $(COMPLETIONS)/lanltrace-tracer $(MAN_PAGES:packaging/man/%=share/man/man1/%) \
	$(GUIDES:%=share/doc/lanltrace/%) $(EXAMPLES:packaging/example/%=share/doc/lanltrace/examples/%)
OWN_FOLDERS := libexec/lanltrace share/lanltrace share/doc/lanltrace/docs \
	share/doc/lanltrace/examples share/doc/lanltrace
ARCHIVE := $(BUILD)/lanltrace-$(VERSION).tar.gz

.PHONY: install uninstall dist deb
install: all
	install -D -t "$(TREE)/bin" $(PROGRAMS)
	install -d $(OWN_FOLDERS:%="$(TREE)/%")
	for name in $(WRAPPERS); do ln -sf ../../bin/lanltrace "$(TREE)/$$name" || exit; done
	for name in $(HOOKS); do \
	    sed 's|@PREFIX@|$(subst &,\&,$(PREFIX))|' launcher/mpich1/mpirun_dbg.in >"$(TREE)/$$name" && \
	    chmod 755 "$(TREE)/$$name" || exit; \
	done
	install -D -m 644 -t "$(TREE)/share/modulefiles" packaging/mpitrace
	for name in $(GUIDES); do install -m 644 $$name "$(TREE)/share/doc/lanltrace/$$name" || exit; done
	install -m 644 -t "$(TREE)/share/doc/lanltrace/examples" $(EXAMPLES)
	install -D -m 644 -t "$(TREE)/share/man/man1" $(MAN_PAGES)
	install -D -m 644 packaging/completion.bash "$(TREE)/$(COMPLETIONS)/lanltrace"
	ln -sf lanltrace "$(TREE)/$(COMPLETIONS)/lanltrace-tracer"

uninstall:
	rm -f $(INSTALLED:%="$(TREE)/%")
	for name in $(OWN_FOLDERS); do \
	    [ ! -d "$(TREE)/$$name" ] || rmdir --ignore-fail-on-non-empty "$(TREE)/$$name" || exit; \
	done

# The latest commit, without what is not committed.
dist:
	@mkdir -p $(BUILD)
	git archive --prefix=lanltrace-$(VERSION)/ -o $(ARCHIVE) HEAD

# Debian's tools want debian/ at the top, so they get a copy of the source in $(BUILD)/deb.
deb:
	rm -rf $(BUILD)/deb
	mkdir -p $(BUILD)/deb/lanltrace-$(VERSION)
	cp -r $(filter-out build $(BUILD) lanltrace-%,$(wildcard *)) packaging/debian $(BUILD)/deb/lanltrace-$(VERSION)
	cp LICENSE $(BUILD)/deb/lanltrace-$(VERSION)/debian/copyright
	cd $(BUILD)/deb/lanltrace-$(VERSION) && env -u MAKEFLAGS -u BUILD dpkg-buildpackage -b --no-sign
