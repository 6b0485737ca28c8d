TESTS = $(test_programs)
check_PROGRAMS += $(test_programs)
test_programs =
AM_TESTS_ENVIRONMENT = export SOURCE_DIR='$(abs_top_srcdir)' BUILD_DIR='$(abs_top_builddir)';
EXTRA_DIST += tests/fuzz tests/golden tests/vectors

if HAVE_CHECK
test_programs += \
	tests/test_rate \
	tests/test_damage \
	tests/test_filter \
	tests/test_golden \
	tests/test_hashing \
	tests/test_kernels \
	tests/test_memory \
	tests/test_save \
	tests/test_sequences \
	tests/test_settings \
	tests/test_solver \
	tests/test_storage \
	tests/test_threads \
	tests/test_union

# A program with no rules of its own is one file, named after it, and links these.
AM_CPPFLAGS += $(CHECK_CFLAGS)
LDADD = tests/libsupport.la libscalebloom.la $(CHECK_LIBS) -lm

check_LTLIBRARIES += tests/libsupport.la
tests_libsupport_la_SOURCES = \
	tests/files.c tests/files.h \
	tests/reseal.c tests/reseal.h \
	tests/support.c tests/support.h
tests_libsupport_la_CPPFLAGS = $(AM_CPPFLAGS) $(XXHASH_CFLAGS) $(INTEROP_CFLAGS)
tests_libsupport_la_LIBADD = $(XXHASH_LIBS) $(INTEROP_LIBS)

if INTEROP
test_programs += tests/test_interop
endif

check_PROGRAMS += tests/test_large
check-large: tests/test_large
	tests/test_large

tests_test_solver_SOURCES = tests/test_solver.c $(kernel_sources)
tests_test_solver_CPPFLAGS = $(lib_cppflags)
tests_test_solver_LDADD = tests/libsupport.la lib/libcore.la $(CHECK_LIBS)

if HAVE_SIMDE
test_programs += tests/test_emulated_kernels
tests_test_emulated_kernels_SOURCES = tests/test_kernels.c tests/emulated_cpu.h $(kernel_sources)
tests_test_emulated_kernels_CPPFLAGS = $(lib_cppflags) -I$(top_srcdir)/tests -DSBF_CPU_EMULATED='"emulated_cpu.h"'
tests_test_emulated_kernels_CFLAGS = $(AM_CFLAGS) -Wno-psabi
tests_test_emulated_kernels_LDADD = tests/libsupport.la lib/libcore.la $(CHECK_LIBS)
endif

else
check-local:
	@echo "The tests need Check 0.15 or later (Debian: check). Install it and configure again." >&2
	@exit 1
endif
