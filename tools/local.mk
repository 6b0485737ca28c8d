bin_PROGRAMS = scalebloom
command_cppflags = $(AM_CPPFLAGS) -I$(top_srcdir)/tools $(COMMAND_CFLAGS)
command_libs = tools/libcommand.la $(json_object) libscalebloom.la $(COMMAND_LIBS) -lm
scalebloom_SOURCES = tools/input/tuning.c
scalebloom_CPPFLAGS = $(command_cppflags)
scalebloom_LDADD = $(command_libs)

noinst_LTLIBRARIES += tools/libcommand.la
tools_libcommand_la_CPPFLAGS = $(command_cppflags)
tools_libcommand_la_CFLAGS = $(AM_CFLAGS) $(scalar_pairs)
tools_libcommand_la_LIBTOOLFLAGS = --tag=disable-shared
tools_libcommand_la_SOURCES = \
	tools/commands/check.c \
	tools/commands/combine.c \
	tools/commands/commands.h \
	tools/commands/dedup.c \
	tools/commands/estimate.c \
	tools/commands/fill.c \
	tools/commands/history.c tools/commands/history.h \
	tools/commands/info.c \
	tools/commands/pending.c tools/commands/pending.h \
	tools/common/arguments.c tools/common/arguments.h \
	tools/common/buffer.c tools/common/buffer.h \
		tools/common/cores.c tools/common/cores.h \
	tools/common/ending.c tools/common/ending.h \
	tools/common/numbers.c tools/common/numbers.h \
	tools/common/paths.c tools/common/paths.h \
	tools/common/report.c tools/common/report.h \
	tools/input/batch.c tools/input/batch.h \
	tools/input/columns.c tools/input/columns.h \
	tools/input/cutter.c tools/input/cutter.h \
		tools/input/doubts.c tools/input/doubts.h \
	tools/input/fault.c tools/input/fault.h \
	tools/input/feed.c tools/input/feed.h \
	tools/input/json.h \
	tools/input/keys.c tools/input/keys.h \
	tools/input/layout.c tools/input/layout.h \
	tools/input/parser.c tools/input/parser.h \
	tools/input/pipeline.c tools/input/pipeline.h \
	tools/input/row.c tools/input/row.h \
	tools/input/sniff.c tools/input/sniff.h \
	tools/input/source.c tools/input/source.h \
		tools/input/times.c tools/input/times.h \
	tools/input/tuning.h \
	tools/input/unpack.c tools/input/unpack.h \
	tools/main.c \
	tools/output/delivery.c tools/output/delivery.h \
	tools/output/output.c tools/output/output.h \
	tools/store/claim.c tools/store/claim.h \
	tools/store/making.c tools/store/making.h \
	tools/store/privacy.c tools/store/privacy.h \
	tools/store/store.c tools/store/store.h

# It is an archive of its own so that a build without it needs no C++ compiler, even to link.
if SIMDJSON
json_object = tools/libjson.a
noinst_LIBRARIES = tools/libjson.a
tools_libjson_a_SOURCES = tools/input/json.cpp
tools_libjson_a_CPPFLAGS = $(command_cppflags) -DNDEBUG -DSIMDJSON_EXCEPTIONS=0
tools_libjson_a_CXXFLAGS = -std=c++17 -fno-exceptions -Wall -Wextra
endif

# Bash looks for a file with the command's name.
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = tools/completion/scalebloom
