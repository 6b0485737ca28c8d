AC_PREREQ([2.69])
AC_INIT([libscalebloom], [1.3.0])
AC_CONFIG_SRCDIR([include/scalebloom.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([build-aux/m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign no-define subdir-objects -Wall tar-ustar])
AM_SILENT_RULES([yes])

# Libtool's current:revision:age, which is not the release number. See doc/maintaining.md.
AC_SUBST([LIBRARY_VERSION], [4:0:3])

AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
AC_SUBST([ARFLAGS], [${ARFLAGS-cr}])
# Files and times have 64 bits on 32-bit systems too. Neither is part of the ABI.
AC_DEFINE([_FILE_OFFSET_BITS], [64], [Files may pass 2 GiB.])
AC_DEFINE([_TIME_BITS], [64], [Times may pass 2038.])
LT_INIT
PKG_PROG_PKG_CONFIG
AC_COMPUTE_INT([POINTER_SIZE], [sizeof(void *)])
AC_SUBST([POINTER_SIZE])
AC_DEFINE([_DEFAULT_SOURCE], [1], [POSIX.1-2008, anonymous mappings and <endian.h>.])

# Stage sizes and targets must come out the same on every machine. That rules out fused
# multiply-adds, and the x87's wider registers.
REPRODUCIBLE_CFLAGS=-ffp-contract=off
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if defined(__i386__) && !defined(__SSE2_MATH__)
#error x87
#endif
int unused;]])], [], [REPRODUCIBLE_CFLAGS="$REPRODUCIBLE_CFLAGS -msse2 -mfpmath=sse"])
AC_SUBST([REPRODUCIBLE_CFLAGS])

AC_ARG_ENABLE([interop],
  [AS_HELP_STRING([--disable-interop],
    [need no library but xxHash: leave out JSON and other programs' formats, and make each
     --without below the default])],
  [], [enable_interop=yes])

REQUIRES="libxxhash >= 0.8.0"
PKG_CHECK_MODULES([XXHASH], [$REQUIRES], [],
  [AC_MSG_ERROR([xxHash 0.8 or later is needed (Debian: libxxhash-dev)])])

saved_CPPFLAGS=$CPPFLAGS saved_LIBS=$LIBS
CPPFLAGS="$CPPFLAGS $XXHASH_CFLAGS" LIBS="$LIBS $XXHASH_LIBS"
AC_CHECK_HEADER([xxh_x86dispatch.h], [AC_CHECK_FUNC([XXH3_128bits_withSeed_dispatch],
  [AC_DEFINE([HAVE_XXH3_DISPATCH], [1], [xxHash can choose its vector code at run time.])])])
CPPFLAGS=$saved_CPPFLAGS LIBS=$saved_LIBS

AS_IF([test "$enable_interop" = yes], [
  interop_modules="zlib, nettle >= 3.4, libmurmurhash, jansson >= 2.11"
  PKG_CHECK_MODULES([INTEROP], [$interop_modules], [],
    [AC_MSG_ERROR([$INTEROP_PKG_ERRORS

Install them (Debian: zlib1g-dev nettle-dev libmurmurhash-dev libjansson-dev),
or configure with --disable-interop.])])
  REQUIRES="$REQUIRES, $interop_modules"
  AC_DEFINE([SBF_INTEROP], [1], [Build JSON and the foreign schemes and formats.])
])

AC_ARG_WITH([utf8proc], [AS_HELP_STRING([--without-utf8proc], [leave out ignoring case and trimming])],
  [], [with_utf8proc=$enable_interop])
AS_IF([test "$with_utf8proc" != no], [
  PKG_CHECK_MODULES([UTF8PROC], [libutf8proc >= 2.1], [],
    [AC_MSG_ERROR([ignoring case and trimming need utf8proc.
Install it (Debian: libutf8proc-dev), or configure with --without-utf8proc.])])
  REQUIRES="$REQUIRES, libutf8proc >= 2.1"
  AC_DEFINE([WITH_UTF8PROC], [1], [Filters can ignore case and trim.])
])
AC_SUBST([REQUIRES])
AM_CONDITIONAL([INTEROP], [test "$enable_interop" = yes])

# COMMAND_FEATURE(switch, what it gives, Debian's package, test that sets $found)
AC_DEFUN([COMMAND_FEATURE], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out the command's $2])],
    [], [with_$1=$enable_interop])
  AS_IF([test "$with_$1" != no], [
    found=no
    $4
    AS_IF([test "$found" = no], [AC_MSG_ERROR([the command's $2 needs $1.
Install it (Debian: $3), or configure with --without-$1.])])
    AC_DEFINE(AS_TR_CPP([WITH_$1]), [1], [The command has $2.])
  ])
])
AC_DEFUN([COMMAND_MODULE], [PKG_CHECK_EXISTS([$1], [found=yes
  COMMAND_CFLAGS="$COMMAND_CFLAGS $($PKG_CONFIG --cflags "$1")"
  COMMAND_LIBS="$COMMAND_LIBS $($PKG_CONFIG --libs "$1")"])])
AS_IF([test "$enable_interop" = yes], [COMMAND_MODULE([jansson])])
COMMAND_FEATURE([zlib], [gzip input], [zlib1g-dev], [COMMAND_MODULE([zlib])])
COMMAND_FEATURE([zstd], [zstd input], [libzstd-dev], [COMMAND_MODULE([libzstd >= 1.4])])
COMMAND_FEATURE([lzma], [xz input], [liblzma-dev], [COMMAND_MODULE([liblzma])])
# bzip2 has no pkg-config file.
COMMAND_FEATURE([bz2], [bzip2 input], [libbz2-dev],
  [AC_CHECK_HEADER([bzlib.h], [found=yes COMMAND_LIBS="$COMMAND_LIBS -lbz2"])])
COMMAND_FEATURE([simdjson], [--json-key], [g++ libsimdjson-dev],
  [COMMAND_MODULE([simdjson >= 3])
  COMMAND_LIBS="$COMMAND_LIBS -lstdc++"])
AC_SUBST([COMMAND_CFLAGS])
AC_SUBST([COMMAND_LIBS])
AM_CONDITIONAL([SIMDJSON], [test "$with_simdjson" != no])

AC_ARG_ENABLE([server],
  [AS_HELP_STRING([--disable-server], [leave out the module for Valkey and Redis])],
  [], [enable_server=$enable_shared])
AM_CONDITIONAL([SERVER], [test "$enable_server" = yes])
AC_ARG_WITH([serverdir],
  [AS_HELP_STRING([--with-serverdir=DIR], [install that module in DIR, not LIBDIR/scalebloom])],
  [], [with_serverdir='${libdir}/scalebloom'])
AC_SUBST([serverdir], [$with_serverdir])

# The rest is only for the tests, the reference and the benchmark.
PKG_CHECK_MODULES([CHECK], [check >= 0.15], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

saved_LIBS=$LIBS
AC_SEARCH_LIBS([dlvsym], [dl], [can_dlopen=$enable_shared], [can_dlopen=no])
AC_SUBST([DL_LIBS], [$LIBS])
LIBS=$saved_LIBS
AS_IF([test "$can_dlopen" = yes], [AC_DEFINE([CAN_DLOPEN], [1], [Test the library as a plugin.])])
AM_CONDITIONAL([CAN_DLOPEN], [test "$can_dlopen" = yes])

# The vector kernels are for little-endian CPUs, and SIMDe keeps the host's byte order.
AC_C_BIGENDIAN([have_simde=no],
  [AC_CHECK_HEADER([simde/simde-common.h], [have_simde=yes], [have_simde=no])])
AM_CONDITIONAL([HAVE_SIMDE], [test "$have_simde" = yes])

AC_CHECK_PROGS([PYTHON], [python3], [no])
AS_IF([test "$PYTHON" != no], [AC_DEFINE([HAVE_PYTHON], [1], [Test CSV and JSON against Python's.])])

AC_CHECK_PROGS([DOXYGEN], [doxygen], [no])
AM_CONDITIONAL([HAVE_DOXYGEN], [test "$DOXYGEN" != no])
AM_CONDITIONAL([SHIPPED_MAN3], [test -d "$srcdir/doc/man3"])

AC_CHECK_LIB([bloom], [bloom_init], [have_libbloom=yes], [have_libbloom=no])
AS_IF([test "$have_libbloom" = yes], [AC_DEFINE([HAVE_LIBBLOOM], [1], [Benchmark libbloom.])])
AM_CONDITIONAL([HAVE_LIBBLOOM], [test "$have_libbloom" = yes])

AC_ARG_WITH([boost],
  [AS_HELP_STRING([--with-boost=PREFIX], [benchmark Boost.Bloom 1.90 or later, from PREFIX/include])],
  [], [with_boost=no])
AS_IF([test "$with_boost" != no], [
  AS_IF([test "$with_boost" = yes], [with_boost=/usr/local])
  AC_SUBST([BOOST_INCLUDE], [$with_boost/include])
  AS_IF([test -f "$BOOST_INCLUDE/boost/bloom.hpp"], [],
    [AC_MSG_ERROR([$BOOST_INCLUDE has no boost/bloom.hpp])])
  AC_DEFINE([HAVE_BOOST_BLOOM], [1], [Benchmark Boost.Bloom.])
])
AM_CONDITIONAL([HAVE_BOOST_BLOOM], [test "$with_boost" != no])

AC_CONFIG_FILES([Makefile scalebloom.pc])
AC_OUTPUT

AC_MSG_NOTICE([
  JSON and foreign formats    $enable_interop
  module for Valkey and Redis $enable_server
  tests (Check)                 $have_check
  emulated kernels (SIMDe)    $have_simde
  reference (Doxygen)         $DOXYGEN
  benchmark's libbloom        $have_libbloom
  benchmark's Boost.Bloom     $with_boost])
