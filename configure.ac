dnl SPDX-License-Identifier: GPL-3.0-or-later
AC_INIT([gp-gmon], [4.0])
AC_CONFIG_SRCDIR([src/base/util.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB

dnl GP_MISSING(WHAT, DEBIAN-PACKAGE, RED-HAT-PACKAGE)
AC_DEFUN([GP_MISSING],
  [AC_MSG_ERROR([$1 is missing; install $2 (Debian) or $3 (Red Hat)])])

AC_CHECK_TYPE([unsigned __int128], [],
  [AC_MSG_ERROR([gp-gmon needs GCC or clang on a 64-bit host])])

AC_CHECK_TOOL([PKG_CONFIG], [pkg-config])
AS_IF([test -z "$PKG_CONFIG"], [GP_MISSING([pkg-config], [pkg-config], [pkgconf-pkg-config])])

dnl GP_MODULE(PKG-CONFIG-NAME, DEBIAN-PACKAGE, RED-HAT-PACKAGE)
dnl pkg.m4 is not used, so that autoreconf works before pkg-config is there.
AC_DEFUN([GP_MODULE],
  [AC_MSG_CHECKING([for $1])
   AS_IF([$PKG_CONFIG --exists $1], [AC_MSG_RESULT([yes])],
     [AC_MSG_RESULT([no]); GP_MISSING([$1], [$2], [$3])])
   DEPS_CPPFLAGS="$DEPS_CPPFLAGS `$PKG_CONFIG --cflags $1 | sed 's/-I/-isystem /g'`"
   LIBS="`$PKG_CONFIG --libs $1` $LIBS"])
AC_SUBST([DEPS_CPPFLAGS])

GP_MODULE([libxml-2.0], [libxml2-dev], [libxml2-devel])
GP_MODULE([libelf], [libelf-dev], [elfutils-libelf-devel])
GP_MODULE([libarchive], [libarchive-dev], [libarchive-devel])
GP_MODULE([zlib], [zlib1g-dev], [zlib-devel])
GP_MODULE([nettle], [nettle-dev], [nettle-devel])
GP_MODULE([libdw], [libdw-dev], [elfutils-devel])
GP_MODULE([json-c], [libjson-c-dev], [json-c-devel])
GP_MODULE([libprotobuf-c], [libprotobuf-c-dev], [protobuf-c-devel])

dnl protoc-c is the plug-in on its own, which newer versions warn against.
AC_CHECK_PROGS([PROTOC_GEN_C], [protoc-gen-c])
AS_IF([test -z "$PROTOC_GEN_C"], [GP_MISSING([protoc-gen-c], [protobuf-c-compiler], [protobuf-c-compiler])])
AC_CHECK_PROGS([PROTOC], [protoc protoc-c])
AS_IF([test -z "$PROTOC"], [GP_MISSING([protoc], [protobuf-compiler], [protobuf-compiler])])

LIBS="$LIBS -lm"
AC_SEARCH_LIBS([pthread_create], [pthread])
dnl Debian has libiberty's headers in a folder of their own, and Red Hat does not.
AC_CHECK_HEADER([libiberty/libiberty.h], [iberty=libiberty/],
  [AC_CHECK_HEADER([libiberty.h], [iberty=],
    [GP_MISSING([libiberty], [libiberty-dev], [binutils-devel])])])
AC_DEFINE_UNQUOTED([LIBIBERTY_HEADER], [<${iberty}libiberty.h>], [Where libiberty.h is.])
AC_DEFINE_UNQUOTED([DEMANGLE_HEADER], [<${iberty}demangle.h>], [Where demangle.h is.])
AC_CHECK_LIB([iberty], [xasprintf], [],
  [GP_MISSING([libiberty], [libiberty-dev], [binutils-devel])])
AC_CHECK_DECLS([basename], [], [], [[#include <string.h>]])
AC_CHECK_LIB([unistring], [u8_strmbtouc], [],
  [GP_MISSING([libunistring], [libunistring-dev], [libunistring-devel])])
AC_CHECK_HEADER([xxhash.h], [], [GP_MISSING([xxHash], [libxxhash-dev], [xxhash-devel])])
AC_CHECK_HEADER([bfd.h], [], [GP_MISSING([libbfd], [binutils-dev], [binutils-devel])])
dnl The static libbfd is preferred.  The shared one is replaced, under another
dnl name, by each release of binutils, and takes longer to load than a small
dnl program's symbols do.  Loading libunistring would also add a tenth to a
dnl small conversion.
AC_ARG_ENABLE([static-libbfd],
  [AS_HELP_STRING([--disable-static-libbfd], [link with the shared libbfd])])
other_libs=$LIBS
AS_IF([test "$enable_static_libbfd" != no],
  [AC_MSG_CHECKING([for a static libbfd])
   LIBS="-l:libbfd.a -l:libsframe.a -l:libzstd.a -l:libunistring.a $other_libs"
   AC_LINK_IFELSE([AC_LANG_CALL([], [bfd_openr_iovec])],
     [enable_static_libbfd=yes], [enable_static_libbfd=no])
   AC_MSG_RESULT([$enable_static_libbfd])])
AS_IF([test "$enable_static_libbfd" = no],
  [LIBS=$other_libs
   AC_CHECK_LIB([bfd], [bfd_init], [], [GP_MISSING([libbfd], [binutils-dev], [binutils-devel])])])

AC_CONFIG_FILES([Makefile])
AC_CONFIG_FILES([run-tests:testsuite/run-tests.in], [chmod +x run-tests])
AC_OUTPUT
