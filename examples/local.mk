# They are built and run by make check.
check_PROGRAMS += $(example_programs)
example_programs = \
	examples/files examples/first examples/growth examples/hasher examples/threads examples/union
examples_files_LDADD = libscalebloom.la
examples_first_LDADD = libscalebloom.la
examples_growth_LDADD = libscalebloom.la
examples_hasher_LDADD = libscalebloom.la
examples_threads_LDADD = libscalebloom.la
examples_union_LDADD = libscalebloom.la

if CAN_DLOPEN
example_programs += examples/plugin_host
examples_plugin_host_LDADD = $(DL_LIBS)
endif

EXTRA_DIST += examples/CMakeLists.txt examples/meson.build \
	examples/spark/README.md examples/spark/run examples/spark/scalebloom.py examples/spark/shards.py

examples: $(example_programs)
