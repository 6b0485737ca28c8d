TESTS = $(test_programs)
check_PROGRAMS += $(test_programs)
test_programs =
LOG_COMPILER = $(EMULATOR)
AM_TESTS_ENVIRONMENT = \
	export SOURCE_DIR='$(abs_top_srcdir)' BUILD_DIR='$(abs_top_builddir)' EMULATOR='$(EMULATOR)' \
		CK_VERBOSITY=verbose;
EXTRA_DIST += tests/foreign tests/fuzz tests/golden tests/installed tests/oracle.py tests/released \
	tests/run-page tests/vectors

installcheck-local:
	CC='$(CC)' PATH="$(bindir):$$PATH" PKG_CONFIG_PATH="$(pkgconfigdir):$$PKG_CONFIG_PATH" \
		LD_LIBRARY_PATH='$(libdir)' $(top_srcdir)/tests/installed $(abs_top_srcdir)/examples

if HAVE_CHECK
test_programs += \
	tests/test_rate \
	tests/test_accounts \
	tests/test_clients \
	tests/test_command \
	tests/test_command_files \
	tests/test_crashes \
	tests/test_damage \
	tests/test_dedup \
	tests/test_docs \
	tests/test_events \
	tests/test_filter \
	tests/test_folder \
	tests/test_forgetting \
	tests/test_golden \
	tests/test_hashing \
	tests/test_history \
	tests/test_input \
	tests/test_journal \
	tests/test_kernels \
	tests/test_keys \
	tests/test_porting \
	tests/test_memory \
	tests/test_released \
	tests/test_save \
	tests/test_rows \
	tests/test_sealed \
	tests/test_sequences \
	tests/test_settings \
	tests/test_solver \
	tests/test_storage \
	tests/test_table \
	tests/test_table_model \
	tests/test_table_union \
	tests/test_threads \
	tests/test_union

# A program with no rules of its own is one file, named after it, and links these.
AM_CPPFLAGS += $(CHECK_CFLAGS)
LDADD = tests/libsupport.la libscalebloom.la $(CHECK_LIBS) -lm

check_LTLIBRARIES += tests/libsupport.la
tests_libsupport_la_SOURCES = \
	tests/files.c tests/files.h \
	tests/invariants.c tests/invariants.h \
	tests/reseal.c tests/reseal.h \
	tests/runner.c \
	tests/shell.c tests/shell.h \
	tests/support.c tests/support.h \
	tests/workload.c tests/workload.h
tests_libsupport_la_CPPFLAGS = $(AM_CPPFLAGS) $(XXHASH_CFLAGS) $(INTEROP_CFLAGS)
tests_libsupport_la_LIBADD = $(XXHASH_LIBS) $(INTEROP_LIBS)

if CAN_DLOPEN
test_programs += tests/test_plugin
tests_test_plugin_LDADD = tests/libsupport.la $(CHECK_LIBS) $(DL_LIBS)
test_programs += tests/test_transactions tests/test_turns
tests_test_transactions_LDADD = $(LDADD) $(DL_LIBS)
tests_test_turns_SOURCES = tests/test_turns.c tests/tiny_limits.c
tests_test_turns_CPPFLAGS = $(lib_cppflags)
tests_test_turns_LDADD = $(whole_library) $(DL_LIBS)
endif

if INTEROP
test_programs += tests/test_foreign tests/test_interop
endif

check_PROGRAMS += tests/scalebloom-tiny
tests_scalebloom_tiny_SOURCES = tests/tiny_chunks.c
tests_scalebloom_tiny_CPPFLAGS = $(command_cppflags)
tests_scalebloom_tiny_LDADD = $(command_libs)

# The tests reach the built programs through these, which put $EMULATOR in front for a cross build.
check_SCRIPTS = tests/bin/scalebloom
tests/bin/scalebloom: Makefile
	$(AM_V_GEN)$(MKDIR_P) tests/bin && for program in $(bin_PROGRAMS) $(example_programs) tests/scalebloom-tiny; do \
		launcher=tests/bin/$${program##*/}; \
		printf '#!/bin/sh\nexec $$EMULATOR "$$BUILD_DIR/%s" "$$@"\n' $$program >$$launcher; \
		chmod +x $$launcher; \
	done
CLEANFILES += tests/bin/*

tests_test_input_SOURCES = tests/test_input.c tools/common/cores.c
tests_test_input_CPPFLAGS = $(command_cppflags)

# These need the permutation of digests, to choose where they land.
tests_test_table_CPPFLAGS = $(lib_cppflags)
tests_test_table_union_CPPFLAGS = $(lib_cppflags)

check_PROGRAMS += tests/test_large
check-large: tests/test_large$(EXEEXT)
	tests/test_large

tests_test_solver_SOURCES = tests/test_solver.c lib/base/limits.c
tests_test_solver_CPPFLAGS = $(lib_cppflags)
tests_test_solver_LDADD = $(whole_library)

# These run a second time on a library whose limits are tiny.
test_programs += tests/test_tiny_model tests/test_tiny_threads
whole_library = tests/libsupport.la tests/libwhole.la $(CHECK_LIBS)
check_LTLIBRARIES += tests/libwhole.la
tests_libwhole_la_SOURCES =
tests_libwhole_la_LIBADD = lib/libcore.la lib/libkernels.la
tests_test_tiny_model_SOURCES = tests/test_table_model.c tests/tiny_limits.c
tests_test_tiny_model_CPPFLAGS = $(lib_cppflags) -DTINY_LIMITS
tests_test_tiny_model_LDADD = $(whole_library)
tests_test_tiny_threads_SOURCES = tests/test_threads.c tests/tiny_limits.c
tests_test_tiny_threads_CPPFLAGS = $(lib_cppflags) -DTINY_LIMITS
tests_test_tiny_threads_LDADD = $(whole_library)

if HAVE_SIMDE
test_programs += tests/test_emulated_kernels
tests_test_emulated_kernels_SOURCES = tests/test_kernels.c tests/emulated_cpu.h $(kernel_sources) \
	lib/base/limits.c
tests_test_emulated_kernels_CPPFLAGS = $(lib_cppflags) -I$(top_srcdir)/tests -DSBF_UNROLL_GROUP= \
	-DSBF_CPU_EMULATED='"emulated_cpu.h"'
# The real instructions wrap, where SIMDe would overflow.
tests_test_emulated_kernels_CFLAGS = $(AM_CFLAGS) -Wno-psabi -fwrapv
tests_test_emulated_kernels_LDADD = tests/libsupport.la lib/libcore.la $(CHECK_LIBS)
endif

else
check-local:
	@echo "The tests need Check 0.15 or later (Debian: check). Install it and configure again." >&2
	@exit 1
endif
