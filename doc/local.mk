dist_man_MANS = doc/scalebloom.1
dist_doc_DATA = \
	doc/architecture.md \
	doc/format.md \
	doc/guide.md \
	doc/interop.md \
	doc/maintaining.md \
	doc/performance.md \
	doc/porting.md \
	doc/python.md \
	doc/server.md \
	doc/add.svg doc/bits.svg doc/miss.svg doc/rate.svg doc/stages.svg
EXTRA_DIST += doc/Doxyfile doc/tidy-man

run_doxygen = rm -rf doc/man && $(MKDIR_P) doc && \
	SOURCE_DIR='$(top_srcdir)' PACKAGE_VERSION='$(PACKAGE_VERSION)' \
	$(DOXYGEN) $(top_srcdir)/doc/Doxyfile && \
	$(top_srcdir)/doc/tidy-man doc/man/man3

if HAVE_DOXYGEN
doc:
	$(AM_V_GEN)export HTML=YES STRICT=YES && $(run_doxygen)
	@echo "The reference is in doc/html/index.html."

doc/man/man3/scalebloom.3: include/scalebloom.h doc/Doxyfile doc/tidy-man
	$(AM_V_GEN)export HTML=NO STRICT=NO && $(run_doxygen)
else
doc:
	@echo "The reference needs Doxygen. Install it and configure again." >&2
	@exit 1
endif

# A tarball carries the section 3 pages. A clone has them only if it has Doxygen.
if SHIPPED_MAN3
man3_folder = $(top_srcdir)/doc/man3
else
man3_folder = doc/man/man3
if HAVE_DOXYGEN
noinst_DATA = doc/man/man3/scalebloom.3
endif
endif

install-data-local:
	if test -d $(man3_folder); then \
		$(MKDIR_P) '$(DESTDIR)$(mandir)/man3' && \
		$(INSTALL_DATA) $(man3_folder)/*.3 '$(DESTDIR)$(mandir)/man3'; \
	fi

uninstall-local:
	rm -f '$(DESTDIR)$(mandir)'/man3/scalebloom.3 '$(DESTDIR)$(mandir)'/man3/scalebloom_*.3

dist-hook: $(noinst_DATA)
	@test -d $(man3_folder) || { echo "A tarball needs Doxygen, for its man pages." >&2; exit 1; }
	$(MKDIR_P) '$(distdir)/doc/man3'
	cp $(man3_folder)/*.3 '$(distdir)/doc/man3'

clean-local:
	rm -rf doc/html doc/man
