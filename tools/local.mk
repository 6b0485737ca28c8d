bin_PROGRAMS = scalebloom
scalebloom_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/tools $(XXHASH_CFLAGS) $(COMMAND_CFLAGS)
scalebloom_CFLAGS = $(AM_CFLAGS) $(scalar_pairs)
scalebloom_LDADD = libscalebloom.la $(XXHASH_LIBS) $(COMMAND_LIBS) -lm
scalebloom_SOURCES = \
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
	tools/common/ending.c tools/common/ending.h \
	tools/common/numbers.c tools/common/numbers.h \
	tools/common/paths.c tools/common/paths.h \
	tools/common/report.c tools/common/report.h \
	tools/input/batch.h \
	tools/input/columns.c tools/input/columns.h \
	tools/input/feed.c tools/input/feed.h \
	tools/input/folding.c tools/input/folding.h \
	tools/input/json_key.c tools/input/json_key.h \
	tools/input/keys.c tools/input/keys.h \
	tools/input/reader.c tools/input/reader.h \
	tools/input/row.c tools/input/row.h \
	tools/input/sniff.c tools/input/sniff.h \
	tools/main.c \
	tools/output/delivery.c tools/output/delivery.h \
	tools/output/output.c tools/output/output.h \
	tools/store/claim.c tools/store/claim.h \
	tools/store/making.c tools/store/making.h \
	tools/store/privacy.c tools/store/privacy.h \
	tools/store/store.c tools/store/store.h

# Bash looks for a file with the command's name.
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = tools/completion/scalebloom
