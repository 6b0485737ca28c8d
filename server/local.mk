EXTRA_DIST += server/tests

if SERVER
server_LTLIBRARIES = server/scalebloom.la
server_scalebloom_la_SOURCES = \
	server/api.c server/api.h \
	server/commands.h \
	server/items.c \
	server/memory.c server/memory.h \
	server/module.c \
	server/settings.c server/settings.h \
	server/stored.c server/stored.h \
	server/transfer.c \
	server/value.c server/value.h \
	server/whole.c
server_scalebloom_la_CFLAGS = $(AM_CFLAGS) $(scalar_pairs) -fvisibility=hidden -fno-plt
server_scalebloom_la_LDFLAGS = -module -shared -avoid-version
server_scalebloom_la_LIBADD = libscalebloom.la

# Libtool links the module again as it installs it, against the installed library.
install_server = install-serverLTLIBRARIES
$(install_server): install-libLTLIBRARIES
endif
