lib_cppflags = $(AM_CPPFLAGS) -I$(top_srcdir)/lib $(XXHASH_CFLAGS) $(INTEROP_CFLAGS) $(UTF8PROC_CFLAGS)
lib_cflags = $(AM_CFLAGS) -fvisibility=hidden -fopenmp-simd $(scalar_pairs)

# The kernels and the limits stand apart, since some tests link others in their place.
noinst_LTLIBRARIES = lib/libcore.la lib/libkernels.la
lib_libcore_la_CPPFLAGS = $(lib_cppflags)
lib_libcore_la_CFLAGS = $(lib_cflags)
lib_libcore_la_LIBADD = $(XXHASH_LIBS) $(INTEROP_LIBS) $(UTF8PROC_LIBS) -lm
lib_libcore_la_SOURCES = \
	lib/api/batch.c \
	lib/api/change.c lib/api/change.h \
	lib/api/combine.c \
	lib/api/create.c \
	lib/api/inspect.c \
	lib/api/match.c \
	lib/api/names.c \
	lib/api/open.c \
	lib/api/request.c lib/api/request.h \
	lib/api/single.c \
	lib/api/storage.c \
	lib/api/time.c \
	lib/base/alloc.c lib/base/alloc.h \
	lib/base/buffer.c lib/base/buffer.h \
	lib/base/compiler.h \
	lib/base/error.c lib/base/error.h \
	lib/base/fields.h \
	lib/base/reproducible.c lib/base/reproducible.h \
	lib/base/xxh3.h \
	lib/chain/budget.c lib/chain/budget.h \
	lib/chain/census.c lib/chain/census.h \
	lib/chain/chain.c lib/chain/chain.h \
	lib/chain/combine.h \
	lib/chain/intersect.c \
	lib/chain/kind.c \
	lib/chain/measure.c lib/chain/measure.h \
	lib/chain/native.h \
	lib/chain/native_read.c \
	lib/chain/native_write.c \
	lib/chain/overlay.c \
	lib/chain/pairing.c lib/chain/pairing.h \
	lib/chain/plan.c lib/chain/plan.h \
	lib/chain/probes.h \
	lib/chain/probes_body.h \
	lib/chain/room.c \
	lib/chain/run.c lib/chain/run.h \
	lib/chain/scheme/blocked.c lib/chain/scheme/blocked.h \
	lib/chain/scheme/bloom.h \
	lib/chain/scheme/classic.c \
	lib/chain/scheme/scatter.h \
	lib/chain/scheme/textbook.c lib/chain/scheme/textbook.h \
	lib/chain/spread.c \
	lib/chain/stage.c lib/chain/stage.h \
	lib/chain/union.c \
	lib/core/clock.h \
	lib/core/digest.c lib/core/digest.h \
	lib/core/filter.c lib/core/filter.h \
	lib/core/folding.c lib/core/folding.h \
	lib/core/format.h \
	lib/core/hash.c lib/core/hash.h \
	lib/core/hash_inline.h \
	lib/core/kind.c lib/core/kind.h \
	lib/core/lock.c lib/core/lock.h \
	lib/core/options.c lib/core/options.h \
	lib/core/rows.c lib/core/rows.h \
	lib/core/run.c lib/core/run.h \
	lib/core/scheme.h \
	lib/core/settings.c lib/core/settings.h \
	lib/core/stored.c lib/core/stored.h \
	lib/core/struct_size.c lib/core/struct_size.h \
	lib/entries/combine.c lib/entries/combine.h \
	lib/entries/entry.h \
	lib/entries/slice.c lib/entries/slice.h \
	lib/entries/stream.c lib/entries/stream.h \
	lib/foreign/bloomj.c \
	lib/foreign/dcso.c \
	lib/foreign/distillate.c \
	lib/foreign/foreign.c lib/foreign/foreign.h \
	lib/foreign/guava.c \
	lib/foreign/parquet.c \
	lib/foreign/spark.c \
	lib/format/catch_up.c \
	lib/format/dispatch.c lib/format/dispatch.h \
	lib/format/journal.c lib/format/journal.h \
	lib/format/json.c \
	lib/format/json_scan.c lib/format/json_scan.h \
	lib/format/live_file.c lib/format/live_file.h \
	lib/format/native.c lib/format/native.h \
	lib/format/schemes.c lib/format/schemes.h \
	lib/io/access.c lib/io/access.h \
	lib/io/file.c lib/io/file.h \
	lib/io/place.c lib/io/place.h \
	lib/io/replace.c lib/io/replace.h \
	lib/io/sink.h \
	lib/io/source.c lib/io/source.h \
	lib/io/turn.c lib/io/turn.h \
	lib/sealed/kind.c \
	lib/sealed/lookup.c lib/sealed/lookup.h \
	lib/sealed/lookup_body.h \
	lib/sealed/native.c lib/sealed/native.h \
	lib/sealed/plan.c lib/sealed/plan.h \
	lib/sealed/seal.c lib/sealed/seal.h \
	lib/sealed/sealed.c lib/sealed/sealed.h \
	lib/table/adds.c \
	lib/table/build.c lib/table/build.h \
	lib/table/calls.h \
	lib/table/double.c \
	lib/table/geometry.c lib/table/geometry.h \
	lib/table/home.c lib/table/home.h \
	lib/table/key.c lib/table/key.h \
	lib/table/kind.c \
	lib/table/lookups.c lib/table/sorted_run.h \
	lib/table/measure.c lib/table/measure.h \
	lib/table/merge.c lib/table/merge.h \
	lib/table/native.h \
	lib/table/native_read.c \
	lib/table/native_write.c \
	lib/table/part.c lib/table/part.h \
	lib/table/rebuild.h \
	lib/table/removes.c \
	lib/table/resize.c lib/table/resize.h \
	lib/table/sharing.c lib/table/sharing.h \
	lib/table/spill.c lib/table/spill.h \
	lib/table/sweep.c \
	lib/table/table.c lib/table/table.h \
	lib/table/transfer.c lib/table/transfer.h \
	lib/table/widen.c \
	lib/table/window.c

kernel_sources = \
	lib/base/cpu.c lib/base/cpu.h \
	lib/chain/kernel/avx2.c \
	lib/chain/kernel/avx512.c \
	lib/chain/kernel/kernel.c lib/chain/kernel/kernel.h \
	lib/chain/kernel/many_keys.h \
	lib/chain/kernel/neon.c \
	lib/chain/kernel/one_key.h \
	lib/chain/kernel/portable.c \
	lib/table/kernel/avx2.c \
	lib/table/kernel/deal.h \
	lib/table/kernel/kernel.h \
	lib/table/kernel/many_keys.h \
	lib/table/kernel/neon.c \
	lib/table/kernel/one_key.h \
	lib/table/kernel/portable.c \
	lib/table/kernel/shuffles.h \
	lib/table/kernel/spread.h

lib_libkernels_la_SOURCES = $(kernel_sources)
lib_libkernels_la_CPPFLAGS = $(lib_cppflags)
lib_libkernels_la_CFLAGS = $(lib_cflags)

lib_LTLIBRARIES = libscalebloom.la
libscalebloom_la_SOURCES = lib/base/limits.c lib/base/limits.h
libscalebloom_la_CPPFLAGS = $(lib_cppflags)
libscalebloom_la_CFLAGS = $(lib_cflags)
libscalebloom_la_LIBADD = lib/libcore.la lib/libkernels.la
libscalebloom_la_LDFLAGS = -version-info $(LIBRARY_VERSION) -no-undefined \
	-Wl,--version-script=$(top_srcdir)/lib/libscalebloom.map
EXTRA_libscalebloom_la_DEPENDENCIES = lib/libscalebloom.map
EXTRA_DIST += lib/libscalebloom.abi lib/libscalebloom.constants lib/libscalebloom.map
