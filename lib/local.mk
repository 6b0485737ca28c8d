lib_cppflags = $(AM_CPPFLAGS) -I$(top_srcdir)/lib $(XXHASH_CFLAGS) $(INTEROP_CFLAGS)
# GCC would move a digest's two halves through a vector register, which delays every lookup.
lib_cflags = $(AM_CFLAGS) -fvisibility=hidden -fno-tree-slp-vectorize

# All but the kernels, which the tests link a second time, emulated.
noinst_LTLIBRARIES = lib/libcore.la
lib_libcore_la_CPPFLAGS = $(lib_cppflags)
lib_libcore_la_CFLAGS = $(lib_cflags)
lib_libcore_la_LIBADD = $(XXHASH_LIBS) $(INTEROP_LIBS) -lm
lib_libcore_la_SOURCES = \
	lib/alloc.c lib/alloc.h \
	lib/batch.c \
	lib/chain.c lib/chain.h \
	lib/compiler.h \
	lib/create.c \
	lib/digest.h \
	lib/error.c lib/error.h \
	lib/filter.c lib/filter.h \
	lib/hash.c lib/hash.h lib/hash_inline.h \
	lib/insert.c lib/insert.h \
	lib/inspect.c \
	lib/lock.c lib/lock.h \
	lib/match.c lib/match.h \
	lib/options.c lib/options.h \
	lib/overlay.c \
	lib/pairing.c lib/pairing.h \
	lib/plan.c lib/plan.h \
	lib/probes.h \
	lib/settings.c lib/settings.h \
	lib/single.c \
	lib/sized.c lib/sized.h \
	lib/stage.c lib/stage.h \
	lib/storage.c \
	lib/union.c \
	lib/format/bloomj.c \
	lib/format/dispatch.c lib/format/dispatch.h \
	lib/format/dstl.c \
	lib/format/fields.h \
	lib/format/file.c lib/format/file.h \
	lib/format/format.c lib/format/format.h \
	lib/format/json.c lib/format/json_scan.c lib/format/json_scan.h \
	lib/buffer.c lib/buffer.h lib/format/access.c lib/format/access.h lib/format/place.c lib/format/place.h \
	lib/format/native.h lib/format/native_read.c lib/format/native_write.c \
	lib/format/replace.c lib/format/replace.h \
	lib/format/sink.h \
	lib/format/source.c lib/format/source.h \
	lib/scheme/blocked.c lib/scheme/blocked.h \
	lib/scheme/bloomj.c \
	lib/scheme/classic.c \
	lib/scheme/distillate.c \
	lib/scheme/exact.c lib/scheme/exact.h \
	lib/scheme/scatter.h \
	lib/scheme/scheme.c lib/scheme/scheme.h \
	lib/scheme/textbook.c lib/scheme/textbook.h

kernel_sources = \
	lib/kernel/avx2.c \
	lib/kernel/avx512.c \
	lib/kernel/body.h lib/kernel/many.h lib/kernel/one.h \
	lib/kernel/cpu.h \
	lib/kernel/kernel.c lib/kernel/kernel.h \
	lib/kernel/neon.c \
	lib/kernel/portable.c

lib_LTLIBRARIES = libscalebloom.la
libscalebloom_la_SOURCES = $(kernel_sources)
libscalebloom_la_CPPFLAGS = $(lib_cppflags)
libscalebloom_la_CFLAGS = $(lib_cflags)
libscalebloom_la_LIBADD = lib/libcore.la
libscalebloom_la_LDFLAGS = -version-info $(LIBRARY_VERSION) -no-undefined \
	-Wl,--version-script=$(top_srcdir)/lib/libscalebloom.map
EXTRA_libscalebloom_la_DEPENDENCIES = lib/libscalebloom.map
EXTRA_DIST += lib/libscalebloom.abi lib/libscalebloom.constants lib/libscalebloom.map
