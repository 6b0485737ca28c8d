# They are built and run by make check.
check_PROGRAMS += $(example_programs)
example_programs = \
	examples/daemon \
	examples/files \
	examples/first \
	examples/footer \
	examples/growth \
	examples/hasher \
	examples/many_filters \
	examples/removal \
	examples/threads \
	examples/union \
		examples/window \
	examples/workers
examples_daemon_LDADD = libscalebloom.la
examples_files_LDADD = libscalebloom.la
examples_first_LDADD = libscalebloom.la
examples_footer_LDADD = libscalebloom.la
examples_growth_LDADD = libscalebloom.la
examples_hasher_LDADD = libscalebloom.la
examples_many_filters_LDADD = libscalebloom.la
examples_removal_LDADD = libscalebloom.la
examples_threads_LDADD = libscalebloom.la
examples_union_LDADD = libscalebloom.la
examples_window_LDADD = libscalebloom.la
examples_workers_LDADD = libscalebloom.la

if CAN_DLOPEN
example_programs += examples/plugin_host
examples_plugin_host_LDADD = $(DL_LIBS)
endif

EXTRA_DIST += examples/CMakeLists.txt examples/meson.build \
	examples/spark/README.md examples/spark/run examples/spark/shards.py \
	examples/sqlite/README.md examples/sqlite/extension.c

examples: $(example_programs)
