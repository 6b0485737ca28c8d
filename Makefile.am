ACLOCAL_AMFLAGS = -I build-aux/m4

AM_CPPFLAGS = -include $(top_builddir)/config.h -I$(top_srcdir)/include
AM_CFLAGS = -std=c11 -Wall -Wextra -pthread $(REPRODUCIBLE_CFLAGS)
# GCC would move the two halves of a digest or a key through a vector register, which delays each.
scalar_pairs = -fno-tree-slp-vectorize

include_HEADERS = include/scalebloom.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = scalebloom.pc

EXTRA_DIST = .ci .clang-format .clang-tidy CONTRIBUTING README.md debian scripts setup.cfg
EXTRA_DIST += python/COPYING python/MANIFEST.in python/README.md python/pyproject.toml \
	python/setup.py python/scalebloom python/src python/tests
CLEANFILES = $(cmake_DATA)
check_PROGRAMS =
check_LTLIBRARIES =

# Make fills these in, since configure leaves ${prefix} in the folders' names.
cmakedir = $(libdir)/cmake/scalebloom
cmake_DATA = scalebloomConfig.cmake scalebloomConfigVersion.cmake
EXTRA_DIST += scalebloomConfig.cmake.in scalebloomConfigVersion.cmake.in
$(cmake_DATA): Makefile scalebloomConfig.cmake.in scalebloomConfigVersion.cmake.in libscalebloom.la
	$(AM_V_GEN). ./libscalebloom.la && \
	sed -e 's|@libdir[@]|$(libdir)|; s|@includedir[@]|$(includedir)|' \
		-e 's|@version[@]|$(PACKAGE_VERSION)|; s|@pointer_size[@]|$(POINTER_SIZE)|' \
		-e "s|@soname[@]|$$dlname|; s|@library[@]|$${library_names%% *}|g" $(srcdir)/$@.in >$@

include lib/local.mk
include tools/local.mk
include server/local.mk
include examples/local.mk
include tests/local.mk
include bench/local.mk
include doc/local.mk

.PHONY: bench bench-command check-large coverage doc examples
coverage:
	$(abs_top_srcdir)/scripts/coverage
