bin_PROGRAMS = scalebloom
scalebloom_CPPFLAGS = $(AM_CPPFLAGS) $(JANSSON_CFLAGS)
scalebloom_LDADD = libscalebloom.la $(JANSSON_LIBS) -lm
scalebloom_SOURCES = \
	tools/arguments.c tools/arguments.h \
	tools/check.c \
	tools/combine.c \
	tools/commands.h \
	tools/dedup.c \
	tools/fill.c \
	tools/history.c tools/history.h \
	tools/info.c \
	tools/lines.c tools/lines.h \
	tools/lock.c tools/lock.h \
	tools/main.c \
	tools/numbers.c tools/numbers.h \
	tools/output.c tools/output.h \
	tools/report.c tools/report.h \
	tools/signals.c tools/signals.h \
	tools/store.c tools/store.h

# Bash looks for a file with the command's name.
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = tools/completion/scalebloom
