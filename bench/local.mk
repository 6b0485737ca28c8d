# make bench [BENCH_ARGS='-m 1e6 speed'], and make bench-command. See doc/performance.md.
EXTRA_PROGRAMS = bench/bench
bench_bench_SOURCES = \
	bench/bench.h \
	bench/costs.c \
	bench/files.c \
	bench/forgetting.c \
	bench/growth.c \
	bench/helpers.c \
	bench/keys.c \
	bench/library.c \
	bench/main.c \
	bench/ours.c \
	bench/race.c \
	bench/speed.c \
	bench/threads.c \
		bench/turns.c \
	bench/whole.c
bench_bench_LDADD = libscalebloom.la $(DL_LIBS) -lm
EXTRA_DIST += bench/boost.cpp bench/chart.py bench/command.py bench/python.py bench/report.py \
	bench/server.py
CLEANFILES += bench/bench bench/*.svg bench/*.tsv

bench: bench/bench$(EXEEXT)
	@echo "Running the benchmark. In full it takes about 20 minutes and 6 GB of memory."
	bench/bench $(BENCH_ARGS) >bench/library.tsv
	python3 -B $(top_srcdir)/bench/report.py bench/library.tsv bench

bench-command: scalebloom$(EXEEXT)
	$(MKDIR_P) bench
	$(LIBTOOL) --mode=execute python3 -B $(top_srcdir)/bench/command.py scalebloom $(BENCH_ARGS) >bench/command.tsv
	python3 -B $(top_srcdir)/bench/report.py bench/command.tsv bench

if HAVE_LIBBLOOM
bench_bench_SOURCES += bench/libbloom.c
bench_bench_LDADD += -lbloom
endif

# By hand, so that the project needs no C++ compiler. Only this peer is built for the CPU at hand.
if HAVE_BOOST_BLOOM
bench_bench_LDADD += bench/boost.o -lstdc++
bench/boost.o: $(top_srcdir)/bench/boost.cpp $(top_srcdir)/bench/bench.h
	$(AM_V_GEN)$(MKDIR_P) bench && $(CXX) -std=c++17 -O3 -DNDEBUG -march=native -fPIC \
		-I$(top_srcdir)/include -isystem $(BOOST_INCLUDE) -c -o $@ $(top_srcdir)/bench/boost.cpp
endif
